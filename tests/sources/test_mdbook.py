import pytest
from source_kit import read, write

CONFIG = '[book]\nsrc = "text"\n[output.html.code.hidelines]\npython = "~"'
SUMMARY = "# Summary\n\n[Welcome](README.md)\n\n- [First steps](./use/a.md)\n  - [Draft]()\n<!-- - [Old](old.md) -->"
PROGRAM = "use std::io;\n// ANCHOR: main\nfn main() {}\n// ANCHOR_END: main\n"


def book(root, text):
    files = {"SUMMARY.md": SUMMARY, "README.md": "[A](use/a.md)", "use/a.md": text, "old.md": "x"}
    files = {"book.toml": CONFIG, "main.rs": PROGRAM} | {f"text/{name}": text for name, text in files.items()}
    return read(write(root, files), base_url="https://example.com/book")


def test_the_summary_gives_the_chapters_and_their_titles(tmp_path):
    reading = book(tmp_path, "Text")
    assert reading.urls == {"index": "https://example.com/book/", "use/a": "https://example.com/book/use/a.html"}
    assert [page.title for page in reading.pages.values()] == ["Welcome", "First steps"]
    assert reading.listing.skipped["text/old.md"] == "not in SUMMARY.md"


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("```rust,ignore\n{{#include ../../main.rs}}\n```", "```rust\nuse std::io;\nfn main() {}\n```"),
        ("{{#include ../../main.rs:main}} {{#include ../../main.rs:1}}", "fn main() {} use std::io;"),
        ("{{#rustdoc_include ../../main.rs::1}} {{#include ../../main.rs:3:}}", "use std::io; fn main() {}"),
        ("\\{{#include a.rs}}", "{{#include a.rs}}"),
        ("```rust\n# fn main() {\n#[test]\n## shown\n#\n# }\n```", "```rust\n#[test]\n# shown\n```"),
        ("```python\n~import os\n# comment\n```", "```python\n# comment\n```"),
        (
            "## Title { #own .wide }\n\nClaim[^a].\n\n[^a]: Proof",
            "## Title {#own}\n\nClaim (note a).\n\n**Note a:** Proof",
        ),
    ],
)
def test_markup_becomes_markdown(tmp_path, markup, markdown):
    assert book(tmp_path, markup).pages["use/a"].markdown == markdown
