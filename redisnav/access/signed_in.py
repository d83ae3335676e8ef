"""A caller who signed in at the identity provider."""

from pydantic import Field

from redisnav.records import Caller

GROUPS_LEFT_OUT = (
    "The token leaves out the user's groups because there are too many, so pages for a group are missing. "
    'Make those groups app roles, and set auth.groups_claim to "roles".'
)


class SignedIn(Caller):
    """Unlike the holder of a static token, this caller can go back to the provider for more scopes."""

    groups_left_out: bool = Field(default=False, exclude=True)
    """Microsoft Entra does this past 200 groups."""
