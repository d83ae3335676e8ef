"""How much of a package's API its source has, against what Python and the TypeScript compiler say.

    python benchmarks/package_api.py [--misses] [pypi:NAME@VERSION | npm:NAME@VERSION]...

Unlike redisnav, this installs the packages into a temporary folder, and imports those of Python.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import print_table
from package_reading import Reading

from redisnav.ecosystems.origin import PackageOrigin

PACKAGES = [
    "pypi:flask@3.0.3",
    "pypi:click@8.1.7",
    "pypi:sqlalchemy@2.0.36",
    "pypi:pydantic@2.9.2",
    "npm:zod@3.23.8",
    "npm:hono@4.6.10",
    "npm:commander@12.1.0",
]
HERE = Path(__file__).parent


def expected_of(package, folder):
    """For each public name, what is known of its parameters, or None."""
    if package.ecosystem == "pypi":
        install = [sys.executable, "-m", "pip", "install", "--target", folder, f"{package.name}=={package.version}"]
        ask = [sys.executable, "-S", HERE / "package_inspect.py", folder, package.name.replace("-", "_")]
    else:
        install = ["npm", "install", "--ignore-scripts", "--prefix", folder, "typescript@5", package.label[4:]]
        ask = ["node", HERE / "package_exports.cjs", folder, package.name]
    subprocess.run(install, check=True, capture_output=True)
    return json.loads(subprocess.run(ask, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def compare(package, expected, show_misses):
    """A row of the table."""
    reading = Reading(package.label)
    found = {name for name in expected if reading.parameters(name)}
    same = {name for name in found if not expected[name] or expected[name]["parameters"] in reading.parameters(name)}
    # Such as the constructor of an enum, or of a class whose base is in another package.
    foreign = {
        name for name in found if not (expected[name] or {}).get("defined_in", package.name).startswith(package.name)
    }
    for name in sorted(expected.keys() - same) if show_misses else ():
        print(f"  {name}: {expected[name]}, but {reading.parameters(name) or 'missing'}")
    shares = [f"{len(names) / len(expected):.1%}" for names in (found, same, same | foreign)]
    return [package.label, f"{len(expected):,}", *shares, f"{len(reading.commands):,}", f"{reading.seconds:.0f}"]


def main(arguments):
    rows = []
    for origin in [argument for argument in arguments if argument != "--misses"] or PACKAGES:
        package = PackageOrigin.parse(origin)
        with TemporaryDirectory() as folder:
            rows.append(compare(package, expected_of(package, folder), "--misses" in arguments))
    header = [
        "package",
        "public names",
        "found",
        "same parameters",
        "same, or another package's",
        "commands",
        "CPU seconds",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main(sys.argv[1:])
