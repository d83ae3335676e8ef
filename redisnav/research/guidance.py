"""The model's standing instructions, and a skill for each source. An operator's file replaces the one of its name."""

from pathlib import Path
from typing import NamedTuple

from redisnav import ids
from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput
from redisnav.formats.front_matter import split_front_matter
from redisnav.text.files import read_text

_BUNDLED = Path(__file__).with_name("instructions")


class Guidance(NamedTuple):
    text: str
    versions: dict[str, str]
    """For each file, the version that it states and a digest, which shows an edit that left the version alone."""


def load_guidance(settings: Settings, *, has_jira: bool) -> Guidance:
    """Join the instructions that apply, taking each file from `research.instructions` if it is there."""
    own = settings.research.instructions or _BUNDLED
    if not own.is_dir():
        raise InvalidInput(f"research.instructions must name a folder, and {own} is none.")
    texts, versions = [], {}
    for name in ["agent", "docs", *["confluence"] * bool(settings.confluence), *["jira"] * has_jira]:
        file = own / f"{name}.md" if (own / f"{name}.md").exists() else _BUNDLED / f"{name}.md"
        front_matter, text = split_front_matter(read_text(file))
        texts.append(text.strip())
        versions[name] = f"{front_matter.get('version', 0)}+{ids.digest(text)[:8]}"
    return Guidance("\n\n".join(texts), versions)
