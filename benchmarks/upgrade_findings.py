"""Is `redisnav changes` right about real upgrades? Each use is run under both versions, which gives its label.

    python benchmarks/upgrade_findings.py [--misses] [PACKAGE...]

A use breaks if it raises only under the new version, is deprecated if it warns only there, and is fine if it gives
the same result. One that raises under the old version is left out.
"""

import argparse
import json
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import print_table

from redisnav import Settings
from redisnav.upgrades.changes import Changes

UPGRADES = tomllib.loads(Path(__file__).with_name("upgrade_uses.toml").read_text())
RUN_PYTHON = """
import json, sys, warnings
sys.path[:0] = [".", ".installed"]
import app
results = []
for use in app.USES:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = repr(use())
        except Exception:
            result = None
    results.append([result, any(issubclass(one.category, (DeprecationWarning, FutureWarning)) for one in caught)])
print("\\n" + json.dumps(results))
"""
RUN_NODE = """
const run = (use) => { try { return String(JSON.stringify(use())); } catch { return null; } };
console.log(JSON.stringify(require("./app.js").map((use) => [run(use), false])));
"""


def run(folder, package, version, head, uses, beside):
    """Writes a project on this version. Returns each use's result, None if it raises, and whether it warns."""
    ecosystem, name = package.split(":")
    folder.mkdir()
    if ecosystem == "npm":
        (folder / "package.json").write_text(json.dumps({"dependencies": {name: version}}))
        (folder / "app.js").write_text(
            f"{head}module.exports = [\n{''.join(f'() => {use},{chr(10)}' for use in uses)}];"
        )
        commands = [["npm", "install"], ["node", "-e", RUN_NODE]]
    else:
        (folder / "requirements.txt").write_text("\n".join([f"{name}=={version}", *beside]))
        (folder / "app.py").write_text(f"{head}USES = [\n{''.join(f'lambda: {use},{chr(10)}' for use in uses)}]")
        install = ["install", "--no-compile", "--target=.installed", "--requirement=requirements.txt"]
        commands = [[sys.executable, "-m", "pip", *install], [sys.executable, "-S", "-c", RUN_PYTHON]]
    *_, output = (subprocess.run(one, cwd=folder, capture_output=True, check=True).stdout for one in commands)
    return json.loads(output.splitlines()[-1])


def label(before, after):
    if after[0] is None:
        return "breaks"
    if after[1] and not before[1]:
        return "deprecated"
    return "fine" if before[0] == after[0] else "behaviour"


def labelled(package, versions, head, uses, old_beside=()):
    """Each use with its label, and the kinds of what is said of its line."""
    uses = uses.splitlines()
    with TemporaryDirectory() as folder:
        old = run(Path(folder, "old"), package, versions[0], head, uses, old_beside)
        new = run(Path(folder, "new"), package, versions[1], head, uses, ())
        reply = Changes(Path(folder, "old"), Settings()).of(package, *versions)
    said = [(one.line, one.kind) for one in reply.findings] + [(one.line, "unchecked") for one in reply.unchecked]
    for line, (use, before, after) in enumerate(zip(uses, old, new, strict=True), start=head.count("\n") + 2):
        if before[0] is not None:
            yield use, label(before, after), {kind for place, kind in said if place == line}


def scores(truth, kinds):
    """The measures that this use counts in, each with whether it is a hit."""
    if truth == "breaks":
        yield "breaks found", "breaks" in kinds
    if truth == "deprecated":
        yield "deprecated found", bool(kinds - {"unchecked"})
    if "breaks" in kinds:
        yield "called `breaks`, and not fine", truth != "fine"
    if truth == "fine":
        yield "fine, and left alone", not kinds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=UPGRADES)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    hits, totals = Counter(), Counter()
    for package in options.packages:
        for use, truth, kinds in labelled(package, **UPGRADES[package]):
            for measure, is_hit in scores(truth, kinds):
                hits[measure] += is_hit
                totals[measure] += 1
                if options.misses and not is_hit:
                    print(f"{package}: {use}: {truth}, but told {sorted(kinds)}", flush=True)
    print_table(["lines", "right", "of"], [[measure, hits[measure], totals[measure]] for measure in sorted(totals)])


if __name__ == "__main__":
    main()
