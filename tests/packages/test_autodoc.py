"""Sphinx's `auto…` directives and mkdocstrings' blocks, filled from the code in the same source."""

from package_kit import PackageReading, read

from redisnav import Settings
from redisnav.records import SourceSpec
from redisnav.sources.origins import open_source
from support import write_files

CORE = '''
class Pool:
    """Holds connections."""
    def get(self, key):
        """Gets one."""
    def put(self, key):
        """Puts one back."""
    def bare(self): ...

def connect(url, *, lazy=False):
    """Connects."""
'''
CODE = {"tide/__init__.py": '"""Tides."""\nfrom ._core import Pool, connect\nraise SystemExit', "tide/_core.py": CORE}
IN_SRC = {f"lib/src/{name}": text for name, text in CODE.items()}
API_RST = """API
===

.. currentmodule:: tide

.. autoclass:: Pool
   :members:
   :exclude-members: put

.. autofunction:: connect

.. autofunction:: sand.sift
"""
SPHINX = {"docs/conf.py": "", "docs/index.rst": "Tide\n====\n\nCall :func:`tide.connect`.", "docs/api.rst": API_RST}


def read_folder(folder, **settings):
    with open_source(SourceSpec(origin=str(folder)), Settings(**settings)) as source:
        listing = source.list_pages()
        return PackageReading(listing, {entry.path: entry.load() for entry in listing.entries})


def mkdocs(block):
    return {"mkdocs.yml": "site_name: Tide", "docs/api.md": f"# API\n\n{block}\n", **IN_SRC}


def test_autodoc_directives_become_sections_commands_and_targets(tmp_path):
    site = read_folder(write_files(tmp_path, SPHINX | IN_SRC))
    assert site.names == ["tide.Pool", "tide.Pool.get", "tide.connect"]
    assert (site.command("connect").syntax, site.command("Pool.get").summary) == (
        "def connect(url, *, lazy = False)",
        "Gets one.",
    )
    assert "### `tide.Pool.get` {#tide.Pool.get}" in site.pages["api"].markdown
    assert "(api.html#tide.connect)" in site.pages["index"].markdown
    assert "1 texts that the site's build takes from source code, left out" in site.notes


def test_mkdocstrings_blocks_show_members_unless_told_otherwise(tmp_path):
    blocks = {
        "::: tide": ["tide", "tide.Pool", "tide.Pool.get", "tide.Pool.put", "tide.connect"],
        "::: tide.Pool\n    options:\n      members: false": ["tide.Pool"],
        "::: tide.Pool\n    options:\n      members:\n        - bare": ["tide.Pool", "tide.Pool.bare"],
    }
    assert {block: read_folder(write_files(tmp_path, mkdocs(block))).names for block in blocks} == blocks


def test_a_page_changes_with_its_code(tmp_path):
    before = read_folder(write_files(tmp_path, mkdocs("::: tide.connect")))
    after = read_folder(write_files(tmp_path, {"lib/src/tide/_core.py": CORE.replace("lazy", "eager")}))
    assert "eager" in after.command("connect").syntax
    assert before.listing.entries[0].stamp != after.listing.entries[0].stamp


def test_code_that_a_rule_closes_stays_out_of_an_open_page(tmp_path):
    site = read_folder(write_files(tmp_path, SPHINX | IN_SRC), rules=[{"path": "lib/", "groups": ["staff"]}])
    assert (site.names, "Holds connections" in site.pages["api"].markdown) == ([], False)


def test_in_a_package_the_guide_points_to_the_reference_and_shows_only_what_that_lacks(index):
    index.add_python("tide", "1.0", CODE, SPHINX | {"docs/more.rst": "More\n====\n\n.. autoclass:: tide._core.Pool"})
    tide = read("pypi:tide")
    assert "See `tide.Pool` in the API reference." in tide.pages["api"].markdown
    assert tide.pages["api"].links["tide.connect"] == "api-reference/tide.connect"
    assert [command.name for path in tide.guides for command in tide.pages[path].commands] == ["tide._core.Pool"]
