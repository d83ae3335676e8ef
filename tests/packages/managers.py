"""Running the real package managers, which `scripts/package_managers` installs, against a stand-in index."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from redisnav import Settings
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project import read_project
from redisnav.ecosystems.releases import Releases
from support import lacks, write_files

PATH = os.pathsep.join([str(Path(sys.prefix, "managers", "bin")), os.environ["PATH"]])


def run(folder, *command, **variables):
    program = shutil.which(command[0], path=PATH)
    if not program:
        lacks(command[0])
    caches = Path(os.environ["REDISNAV_HOME"]).with_name("caches")
    quiet = {
        "PATH": PATH,
        "CI": "",
        "XDG_CACHE_HOME": caches,
        "XDG_STATE_HOME": caches,
        "UV_PYTHON": sys.executable,
        "PDM_CHECK_UPDATE": "false",
        "POETRY_KEYRING_ENABLED": "false",
        "npm_config_store_dir": caches / "pnpm",
        "npm_config_audit": "false",
        "YARN_CACHE_FOLDER": caches / "yarn",
        "BUN_INSTALL_CACHE_DIR": caches / "bun",
    }
    variables = os.environ | {name: str(value) for name, value in (quiet | variables).items()}
    done = subprocess.run(
        [program, *command[1:]], cwd=folder, env=variables, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pyproject(*dependencies, more=""):
    start = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
    return f"{start}dependencies = {list(dependencies)}\n{more}"


def with_uv(root, url):
    write_files(root, {"pyproject.toml": pyproject("tide")})
    run(root, "uv", "sync", UV_DEFAULT_INDEX=f"{url}/simple")
    return root / ".venv"


def with_pylock(root, url):
    environment = with_uv(root, url)
    run(root, "uv", "export", "--frozen", "--output-file=pylock.toml")
    (root / "uv.lock").unlink()
    return environment


def with_hashed_requirements(root, url):
    write_files(root, {"requirements.in": "tide"})
    index = {"UV_DEFAULT_INDEX": f"{url}/simple"}
    run(root, "uv", "pip", "compile", "--generate-hashes", "requirements.in", "-o", "requirements.txt", **index)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "venv"], check=True)
    run(root, "uv", "pip", "sync", "--python=venv", "requirements.txt", **index)
    return root / "venv"


def with_poetry(root, url):
    """Its environment lies outside the project."""
    more = f'[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\nurl = "{url}/simple"\n'
    write_files(root, {"pyproject.toml": pyproject("tide", more=more)})
    run(root, "poetry", "install", VIRTUALENV_PIP="none")
    return Path(os.environ["POETRY_VIRTUALENVS_PATH"])


def with_pdm(root, url):
    more = f'[[tool.pdm.source]]\nname = "pypi"\nurl = "{url}/simple"\nverify_ssl = false\n'
    write_files(root, {"pyproject.toml": pyproject("tide", more=more)})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    run(root, "pdm", "install", "--no-self")
    return root / ".venv"


def with_pipenv(root, url):
    """Its environment lies outside the project."""
    source = f'[[source]]\nname = "own"\nurl = "{url}/simple"\nverify_ssl = false\n'
    write_files(root, {"Pipfile": f'{source}[packages]\ntide = "*"\n'})
    run(root, "pipenv", "install", f"--python={sys.executable}", VIRTUALENV_PIP="none")
    return Path(os.environ["WORKON_HOME"])


def with_node(*command, files=None):
    def install(root, url):
        settings = {name: text.format(url=url) for name, text in (files or {}).items()}
        write_files(
            root, {"package.json": json.dumps({"name": "shop", "dependencies": {"tide": "^1.0.0"}}), **settings}
        )
        run(root, *(part.format(url=url) for part in command))
        return root / "node_modules"

    return install


YARN_SETTINGS = """
npmRegistryServer: {url}
unsafeHttpWhitelist: [127.0.0.1]
nodeLinker: node-modules
enableTelemetry: false
enableGlobalCache: false
enableMirror: false
"""
PYTHON_MANAGERS = {
    "uv": with_uv,
    "pylock": with_pylock,
    "pip": with_hashed_requirements,
    "poetry": with_poetry,
    "pdm": with_pdm,
    "pipenv": with_pipenv,
}
NODE_MANAGERS = {
    "npm": with_node("npm", "install"),
    "pnpm": with_node("pnpm", "install"),
    "yarn-classic": with_node("yarn-classic", "install", "--registry={url}"),
    "yarn": with_node("yarn", "install", files={".yarnrc.yml": YARN_SETTINGS}),
    "bun": with_node("bun", "install"),
}


def used(root):
    """Each dependency's version, and how it is known. Of two with one name, the direct one."""
    project = read_project(root)
    assert (project.failed, [one.problem for one in project.dependencies if one.problem]) == ([], [])
    return {one.name: (one.version, one.known_by) for one in reversed(project.dependencies)}


def files_of(root, origin):
    """The text of all that redisnav keeps of a package, as this project has it."""
    fetched = Releases(read_project(root), Settings().home).named(PackageOrigin.parse(origin))
    return "\n".join(file.read_text() for file in sorted(fetched.folder.rglob("*")) if file.is_file())
