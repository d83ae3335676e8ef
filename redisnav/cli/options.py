"""Options that several commands share."""

from typing import Annotated

from typer import Option

from redisnav.records import Caller

Json = Annotated[bool, Option("--json", help="Print JSON.")]
User = Annotated[str | None, Option("--user", help="Read as this user. You remain the owner.")]
Groups = Annotated[list[str] | None, Option("--group", help="Read as a member of this group. Repeatable.")]
Email = Annotated[str | None, Option("--email", help="The user's address, to find their Atlassian Cloud account.")]
MaxTokens = Annotated[int | None, Option("--max-tokens", help="A bound on the whole reply.")]
Limit = Annotated[int | None, Option("--limit", help="How many results.")]
Source = Annotated[str | None, Option("--source", help="Only this source.")]
PathPrefix = Annotated[str | None, Option("--path", help="Only pages under this path, space or parent page.")]
Tag = Annotated[str | None, Option("--tag", help="Only pages with this tag.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the change without making it.")]
Wait = Annotated[bool, Option("--wait", help="Return only when all is indexed and every vector is made.")]
Confirm = Annotated[bool, Option("--confirm-removals", help="Allow a large share of a source's pages to be removed.")]
ConfirmOpening = Annotated[
    bool, Option("--confirm-opening", help="Drop the stored rules, live checks and exclusions that are not given now.")
]


def caller_from(user: str | None, groups: list[str] | None, email: str | None) -> Caller:
    return Caller(user=user or None, groups=tuple(filter(None, groups or ())), email=email, is_owner=True)
