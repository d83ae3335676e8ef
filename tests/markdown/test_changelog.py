"""A changelog's entries, in the styles that packages use."""

import pytest

from redisnav.text.markdown.changelog import changelog_entries, with_release_headings
from redisnav.text.markdown.sections import sections

STYLES = {
    "keep a changelog": "# Changelog\n## [2.0.0](https://x.example) - 2026-01-02\n### Removed\n- B\n## [1.9.1]\n- A",
    "version": "Version 2.0.0\n---\n\n**Removed**\n\n-   B\n\nVersion 1.9.1\n---\n\n-   A",
    "slash": "2.0.0 / 2026-01-02\n===\n\nRemoved:\n\n  * B\n\n1.9.1 / 2025-01-02\n===\n\n  * A",
    "patch under minor": "# 2.0.0 (2026-01-02)\n### Removed\n* B\n## 1.9.1 (2025-01-02)\n* A",
    "flat": "# Changelog\n## v2.0.0 - January 2, 2026\n## Removed\n* B\n## v1.9.1\n* A",
    "named": "# Changes\n## tide 2.0.0 (2026-01-02)\n### Removed\n- B\n## tide-1.9.1\n- A",
    "scoped": "## @sea/tide@2.0.0\n### Removed\n- B\n## @sea/tide@1.9.1\n- A",
    "date first": "## 2026-01-02, Version 2.0.0\n### Removed\n- B\n## 2025-01-02, Version 1.9.1\n- A",
    "plain lines": "2.0.0 (2026-01-02)\n\nRemoved:\n\n* B\n\n**v1.9.1**\n* A",
    "plain and indented": "Release 2.0.0:\n    Removed:\n    - B\n\nRelease 1.9.1:\n    - A",
}


@pytest.mark.parametrize("style", STYLES)
def test_each_entry_has_its_version_and_heading(style):
    entries = [entry[:3] for entry in changelog_entries(STYLES[style])]
    assert entries == [("2.0.0", "2.0.0 › Removed", "B"), ("1.9.1", "1.9.1", "A")]


@pytest.mark.parametrize("style", STYLES)
def test_a_passage_stands_under_its_own_release_alone(style):
    for section in sections(with_release_headings(STYLES[style])):
        text, trail = " ".join(block.text for block in section.blocks), " ".join(section.trail)
        assert ("B" in text, "A" in text) in ((False, False), ("2.0.0" in trail, "1.9.1" in trail))


@pytest.mark.parametrize("version", ["1.0.0rc1", "1.0.0-beta.2", "2.0b3", "2026.1", "1.2.post1", "3.0.0-next.12"])
def test_a_version_is_kept_whole(version):
    assert changelog_entries(f"## v{version} (2026-01-02)\n- A")[0].version == version


def test_another_products_version_opens_no_release():
    entries = changelog_entries("# Tide 2.0 release notes\n## Python 3.12 support\nA\n## Removed in 2.0\nB")
    assert [entry.heading for entry in entries] == ["2.0 › Python 3.12 support", "2.0 › Removed in 2.0"]


@pytest.mark.parametrize("title", ["Migrating from v7", "v2 Migration Guide", "Upgrade to 9.0"])
def test_a_migration_guide_has_no_releases(title):
    entries = changelog_entries(f"# {title}\nA\n## Node.js < v20.19 is gone\nB\n## Install Tide V2\nC")
    assert [entry.version for entry in entries] == ["", "", ""]


def test_text_outside_any_release_has_no_version():
    entries = changelog_entries("# Log\nA\n## Unreleased\nB\n## 1.0\n### Fixed\nC\n## 0.9\n### Fixed\nD\n# Credits\nE")
    assert [(entry.version, entry.anchor) for entry in entries] == [
        *(("", "log"), ("Unreleased", "unreleased"), ("1.0", "fixed"), ("0.9", "fixed-1"), ("", "credits"))
    ]


def test_an_entry_keeps_its_code_and_what_introduces_it():
    markdown = (
        "## 1.0\n\n- Remove old code.\n\n  - `surf`\n  - `dive`, which\n    sank\n\n"
        "Write this instead:\n\n```py\nif wet:\n    swim()\n```\n\n| old | new |\n|---|---|\n| `a` | `b` |"
    )
    assert [(entry.lead, entry.text) for entry in changelog_entries(markdown)] == [
        ("", "Remove old code."),
        ("Remove old code.", "`surf`"),
        ("Remove old code.", "`dive`, which\nsank"),
        ("", "Write this instead:\n\n```py\nif wet:\n    swim()\n```"),
        ("| old | new |", "| `a` | `b` |"),
    ]
