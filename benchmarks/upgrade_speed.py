"""How long `redisnav changes` takes, beside its type checker alone, on generated projects of two sizes.

    python benchmarks/upgrade_speed.py [--lines 50000] [--runs 3]

The bound is 1.5 times what the checker needs under both versions, plus one start of redisnav. Each figure is the
least of several runs, after one that downloads the releases. CPU time includes that of child processes.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import REDISNAV, print_table

from redisnav import Settings
from redisnav.ecosystems.npm.uses.checker import TYPESCRIPT
from redisnav.ecosystems.python.uses.checker import PYREFLY

MODULE_LINES = 250
PYTHON_PART = """
@dataclass
class Order{n}:
    id: int
    lines: list[dict[str, float]] = field(default_factory=list)

    def total(self, discount: float = 0) -> float:
        prices = [line["price"] * line.get("count", 1) for line in self.lines if "price" in line]
        return round(sum(prices) * (1 - discount), 2)


class Store{n}:
    def __init__(self, address: str) -> None:
        self.http = httpx.Client(base_url=address, timeout=5{extra})
        self.known: dict[int, Order{n}] = {{}}

    def load(self, id: int) -> Order{n}:
        if id not in self.known:
            reply = self.http.get(f"/orders/{{id}}", params={{"page": {n}}})
            self.known[id] = Order{n}(id, reply.raise_for_status().json())
        return self.known[id]

    def report(self) -> str:
        rows = sorted(self.known.values(), key=lambda order: order.total())
        return json.dumps({{str(order.id): order.total(0.1) for order in rows}})
"""
TYPESCRIPT_PART = """
export const Order{n} = z.object({{
  id: z.number().int(),
  customer: z.string(){extra},
  lines: z.array(z.object({{ price: z.number(), count: z.number().optional() }})),
}});
export type Order{n} = z.infer<typeof Order{n}>;

export class Store{n} {{
  private known = new Map<number, Order{n}>();

  add(input: unknown): Order{n} {{
    const order = Order{n}.parse(input);
    this.known.set(order.id, order);
    return order;
  }}

  total(discount = 0): number {{
    const lines = [...this.known.values()].flatMap((order) => order.lines);
    return lines.reduce((sum, line) => sum + line.price * (line.count ?? 1), 0) * (1 - discount);
  }}

  report(): string {{
    return JSON.stringify({{ total: this.total(0.1), orders: [...this.known.keys()] }});
  }}
}}"""
# The package, its versions, the files' suffix, their first lines, the part that repeats, and what breaks in it.
UPGRADES = [
    ("pypi:httpx", "0.27.2", "0.28.1", "py", "import json\nfrom dataclasses import dataclass, field\nimport httpx\n",
     PYTHON_PART, ", proxies=None"),
    ("npm:zod", "3.23.8", "4.1.12", "ts", 'import { z } from "zod";\n', TYPESCRIPT_PART, ".ip()"),
]  # fmt: skip


def timed(command, folder):
    """Seconds on the clock, CPU seconds, and what it printed."""
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, sum(after[:2]) - sum(before[:2]), done.stdout or done.stderr


def least(command, folder, runs):
    clocks, cpus, outputs = zip(*(timed(command, folder) for _ in range(runs)), strict=True)
    return min(clocks), min(cpus), outputs[0]


def write_project(folder, lines, suffix, header, part, breaking):
    """One line of each module breaks. Returns their number."""
    (folder / "src").mkdir(parents=True)
    parts = range(MODULE_LINES // part.count("\n"))
    for module in range(lines // MODULE_LINES):
        body = "".join(part.format(n=n, extra="" if n else breaking) for n in parts)
        (folder / f"src/shop_{module}.{suffix}").write_text(header + body)
    return lines // MODULE_LINES


def install(folder, package, version):
    """Returns the command with which the type checker alone checks the project."""
    ecosystem, name = package.split(":")
    if ecosystem == "npm":
        (folder / "package.json").write_text(json.dumps({"dependencies": {name: version}}))
        subprocess.run(["npm", "install", "--silent"], cwd=folder, check=True)
        options = {"strict": True, "noEmit": True, "skipLibCheck": True, "module": "preserve", "target": "esnext"}
        (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options, "include": ["src"]}))
        return [TYPESCRIPT.path(Settings().home)]
    (folder / "requirements.txt").write_text(f"{name}=={version}\n")
    (folder / "pyrefly.toml").write_text('project-includes = ["src"]\npython-interpreter-path = ".venv/bin/python"\n')
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], cwd=folder, check=True)
    pip = [sys.executable, "-m", "pip", "--python", ".venv/bin/python", "install", "--quiet", f"{name}=={version}"]
    subprocess.run(pip, cwd=folder, check=True, capture_output=True)
    return [PYREFLY.path(Settings().home), "check"]


def measure(folder, lines, runs, package, old, new, *project):
    expected = write_project(folder, lines, *project)
    checks = [least(install(folder, package, version), folder, runs) for version in (new, old)]
    command = [*REDISNAV, "changes", package, "--to", new, "--json"]
    timed(command, folder)
    *ours, output = least(command, folder, runs)
    found = sum(finding["kind"] == "breaks" for finding in json.loads(output)["findings"])
    assert found == expected, f"{found} of {expected} breaks"
    start = least([*REDISNAV, "changes", "pypi:!"], folder, runs)  # which ends at the name
    for kind, name in enumerate(("clock", "CPU")):
        alone = sum(check[kind] for check in checks)
        yield [package, f"{lines:,}", name, alone, start[kind], 1.5 * alone + start[kind], ours[kind]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="pypi or npm")
    options = parser.parse_args()
    rows = []
    for upgrade in (one for one in UPGRADES if one[0].startswith(options.only)):
        for lines in (options.lines // 10, options.lines):
            with TemporaryDirectory() as folder:
                rows += measure(Path(folder), lines, options.runs, *upgrade)
    rounded = [[f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    print_table(["package", "lines", "seconds", "checker alone", "start", "bound", "changes"], rounded)


if __name__ == "__main__":
    main()
