"""A user's project, and the commands that they type in it."""

from contextlib import chdir

from typer.testing import CliRunner

from redisnav.cli import app
from support import write_files

TIDE = '[sources.tide]\norigin = "pypi:tide"\n'
SITE_PACKAGES = ".venv/lib/python3.12/site-packages"
SIGNATURES = {"1.0": "def surf(height)", "2.0": "def surf(height, *, board)"}


def add_tide(index):
    for version, signature in SIGNATURES.items():
        guides = {
            "docs/index.md": "# Tide\n\nA library for surfers.",
            "docs/riding.md": f"# Riding\n\nTo ride a wave in {version}, call `surf()` with its height.",
        }
        index.add_python("tide", version, {"tide.py": f"{signature}:\n    'Rides.'"}, guides)


def locked(**versions):
    """A pyproject.toml with these dependencies, and a uv.lock with their versions."""
    lock = "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in versions.items())
    return {"pyproject.toml": f"[project]\ndependencies = {list(versions)}", "uv.lock": lock}


def installed(**packages):
    """The files of a .venv. Each package is its version, its files, and then the names of what it needs."""
    files = {}
    for name, (version, code, *needs) in packages.items():
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        about = {
            "METADATA": metadata + "".join(f"Requires-Dist: {one}\n" for one in needs),
            "RECORD": ",,\n".join(code),
        }
        files |= code | {f"{name}-{version}.dist-info/{file}": text for file, text in about.items()}
    return {f"{SITE_PACKAGES}/{name}": text for name, text in files.items()}


class UserProject:
    def __init__(self, root, files, open_docs):
        self.root, self.file, self._open_docs = root, root / "redisnav.toml", open_docs
        self.write({".git/HEAD": "", "src/app.py": "", **files})

    def write(self, files):
        write_files(self.root, files)

    def run(self, *arguments, folder=".", status=0):
        """Runs a command in this process. An error of redisnav's is raised."""
        with chdir(self.root / folder):
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def open(self, folder="src", **settings):
        with chdir(self.root / folder):
            return self._open_docs(**settings)

    def sync(self, *name, **options):
        return self.open().sync(*name, **options)

    def searched(self):
        """The sources that a search without `source` covers."""
        return [one.name for one in self.open().call("list_sources", {}).results if not one.only_by_name]
