"""Real changes to parameters between two versions of a package: is each version's source right about them?

    python benchmarks/package_changes.py

Each change is checked against `inspect` or the TypeScript compiler, so the list cannot be wrong unnoticed.
"""

import sys
from functools import cache
from tempfile import TemporaryDirectory

from measuring import print_table
from package_api import expected_of
from package_reading import Reading

from redisnav.ecosystems.origin import PackageOrigin

# The package, its two versions, the object, and the parameter that only the old and only the new version has.
CHANGES = [
    ("pypi:flask", "2.0.3", "3.0.3", "flask.helpers.send_file", "attachment_filename", None),
    ("pypi:flask", "2.0.3", "3.0.3", "flask.config.Config.from_file", None, "text"),
    ("pypi:click", "7.1.2", "8.1.7", "click.core.Parameter", "autocompletion", "shell_complete"),
    ("pypi:click", "7.1.2", "8.1.7", "click.types.Path", None, "executable"),
    ("pypi:httpx", "0.27.2", "0.28.1", "httpx.Client", "proxies", None),
    ("pypi:httpx", "0.27.2", "0.28.1", "httpx.get", "cert", None),
    ("pypi:pydantic", "2.5.3", "2.9.2", "pydantic.BaseModel.model_dump", None, "context"),
    ("pypi:pydantic", "2.5.3", "2.9.2", "pydantic.Field", None, "fail_fast"),
    ("pypi:urllib3", "1.26.20", "2.2.3", "urllib3.Retry", "method_whitelist", None),
    ("npm:commander", "8.3.0", "12.1.0", "commander.Command.option", "fn", "parseArg"),
]
WERKZEUG_OF_ITS_TIME = {"pypi:flask@2.0.3": ["werkzeug<2.1"]}


@cache
def parameters_by(origin):
    """What the language says of a name's parameters, and what the source says."""
    with TemporaryDirectory() as folder:
        expected = expected_of(PackageOrigin.parse(origin), folder, WERKZEUG_OF_ITS_TIME.get(origin, []))
    return expected, Reading(origin)


def is_told_truly(origin, name, has, lacks):
    expected, reading = parameters_by(origin)
    truth = expected[name]["parameters"]
    if (has and has not in truth) or lacks in truth:
        sys.exit(f"The list is wrong: in {origin}, {name} takes {truth}.")
    return reading.parameters(name) == [truth]


def main():
    rows = []
    for package, old, new, name, before, after in CHANGES:
        verdicts = [is_told_truly(f"{package}@{old}", name, before, after)]
        verdicts.append(is_told_truly(f"{package}@{new}", name, after, before))
        change = f"`{before}` → `{after}`" if before and after else f"-`{before}`" if before else f"+`{after}`"
        rows.append([f"`{name}`", f"{old} → {new}", change, *("right" if right else "WRONG" for right in verdicts)])
    print_table(["object", "versions", "parameter", "old source", "new source"], rows)


if __name__ == "__main__":
    main()
