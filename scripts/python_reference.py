"""Print the Python reference, made from the signatures and docstrings of what `redisnav` exports.

python scripts/python_reference.py > docs/python.md
"""

import ast
import inspect
import re
import textwrap
from itertools import pairwise

from pydantic import BaseModel

import redisnav

WIDTH = 120
INTERNAL = {"confluence_space", "token"}  # fields that only redisnav sets
OPENING = """\
<!-- Made from the docstrings by scripts/python_reference.py. -->

# Python

```python
from redisnav import Caller, Navigator

with Navigator() as docs:  # or Navigator(your_redis_client)
    docs.ingest("handbook/")
    reply = docs.search("why is my consumer lagging?", limit=3, caller=Caller(groups=["ops"]))
    for hit in reply.results:
        print(hit.url, hit.text)
```

Only what this page names is public, and all of it is imported from `redisnav`. The package is typed, so a type checker
finds a misspelt option. An argument that several methods share is described at the first of them. `StrPath` is a string
or a path. [Settings](settings.md) describes each field of `Settings`, and [Tools](tools.md) the budgets and notices."""


def definition(value):
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def signature(name, function):
    """As the source writes it, so that aliases keep their names."""
    node = definition(function)
    positional = node.args.args[1:]
    defaults = [None] * (len(positional) - len(node.args.defaults)) + node.args.defaults
    parts = list(map(parameter, positional, defaults))
    if node.args.kwonlyargs:
        parts += ["*", *map(parameter, node.args.kwonlyargs, node.args.kw_defaults)]
    returns = "" if node.name == "__init__" else f" -> {ast.unparse(node.returns)}"
    line = f"{name}({', '.join(parts)}){returns}"
    if len(line) > WIDTH:
        line = "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){returns}"])
    return f"```\n{line}\n```"


def parameter(node, default):
    return f"{node.arg}: {ast.unparse(node.annotation)}" + (f" = {ast.unparse(default)}" if default else "")


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def described(value):
    """The docstring's prose, then a table for each of its `Args:` and `Raises:` sections."""
    prose, *sections = re.split(r"\n\n(Args|Raises):\n", inspect.cleandoc(value.__doc__ or ""))
    yield prose
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = (" ".join(entry.split()).split(": ", 1) for entry in re.split(r"\n(?=    \w)", body))
        yield table(["argument" if title == "Args" else "raises", ""], [(f"`{name}`", text) for name, text in entries])


def fields(model):
    """The name, type and docstring of each public field and property, inherited ones included."""
    found = {}
    for base in model.__mro__[: model.__mro__.index(BaseModel)]:
        for node, following in pairwise([*definition(base).body, None]):
            if isinstance(node, ast.AnnAssign) and node.target.id in model.model_fields:
                description = model.model_fields[node.target.id].description or ""
                text = following.value.value if isinstance(following, ast.Expr) else description
                found.setdefault(node.target.id, (plain_type(node.annotation), " ".join(text.split())))
            elif isinstance(node, ast.FunctionDef) and isinstance(vars(base)[node.name], property):
                found.setdefault(node.name, (plain_type(node.returns), ast.get_docstring(node) or ""))
    return [(f"`{name}`", f"`{kind}`", text) for name, (kind, text) in found.items() if name not in INTERNAL]


def plain_type(node):
    """Without the wrappers and aliases that only validation and JSON need."""
    text = re.sub(r"^Omittable\[(.*)\]$", r"\1", ast.unparse(node))
    text = re.sub(r"^Annotated\[(\w+), .*", r"\1", text)
    return {"Name": "str", "Names": "tuple[str, ...]"}.get(text, text)


def paragraphs():
    exported = {name: getattr(redisnav, name) for name in redisnav.__all__}
    yield from (OPENING, "## Navigator", signature("Navigator", redisnav.Navigator.__init__))
    yield from described(redisnav.Navigator)
    for name, method in vars(redisnav.Navigator).items():
        if not name.startswith("_"):
            yield from (f"### {name}", signature(name, method), *described(method))
    yield "## Types"
    for name, model in exported.items():
        if issubclass(model, BaseModel) and model is not redisnav.Settings:
            yield from (f"### {name}", *described(model), table(["field", "type", ""], fields(model)))
    errors = [error for error in exported.values() if issubclass(error, Exception)]
    yield "## Errors"
    rows = [(f"`{one.__name__}`", f"`{one.__base__.__name__}`", f"`{one.code}`", one.__doc__) for one in errors]
    yield table(["error", "base", "`code`", ""], rows)


if __name__ == "__main__":
    print("\n\n".join(filter(None, paragraphs())))
