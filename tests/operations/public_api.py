"""What a release promises, one line for each thing. To accept an addition:

python tests/operations/public_api.py > tests/operations/public_api.txt
"""

import inspect
import json

import typer
from pydantic import BaseModel

import redisnav
from redisnav.cli import app
from redisnav.store.catalog import Catalog
from redisnav_api.app import create_app

INTERNAL = {"confluence_space", "token"}  # fields that only redisnav sets


def library():
    for name in redisnav.__all__:
        exported = getattr(redisnav, name)
        if issubclass(exported, BaseModel):
            yield f"class {name}: {' '.join(_fields(exported.model_json_schema()))}"
        elif issubclass(exported, Exception):
            yield f"error {name}({exported.__base__.__name__}): {exported.code}"
    for name, method in vars(redisnav.Navigator).items():
        if name == "__init__" or not name.startswith("_"):
            parameters = list(inspect.signature(method).parameters.values())[1:]
            yield f"Navigator.{name}({', '.join(map(_parameter, parameters))})"


def command_line():
    verbs = typer.main.get_command(app)
    for name in sorted(verbs.list_commands(None)):
        command = verbs.get_command(None, name)
        yield f"redisnav {name} {' '.join(option for parameter in command.params for option in parameter.opts)}".strip()


def tools_and_routes():
    jira = {"url": "https://jira.example", "token": "unused"}
    with redisnav.Navigator(settings=redisnav.Settings(jira=jira)) as docs:
        for name, tool in docs.core.registry.all_tools(Catalog()).items():
            parameters = tool.parameters()
            arguments = {
                key: {k: v for k, v in field.items() if k != "description"}
                for key, field in parameters["properties"].items()
            }
            yield f"tool {name} requires {parameters['required']} and takes {json.dumps(arguments, sort_keys=True)}"
            yield f"tool {name} returns {' '.join(_fields(tool.reply.model_json_schema()))}"
        yield from (f"route {path}" for path in sorted(create_app(docs).openapi()["paths"]))


def _parameter(parameter):
    default = "" if parameter.default is parameter.empty else "=…"
    kind = {parameter.KEYWORD_ONLY: "keyword ", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
    return kind + parameter.name + default


def _fields(schema):
    yield from (name for name in schema["properties"] if name not in INTERNAL)
    for name, inner in schema.get("$defs", {}).items():
        yield f"{name}({' '.join(inner.get('properties', ()))})"


def promises():
    return [*library(), *command_line(), *tools_and_routes()]


if __name__ == "__main__":
    print(*promises(), sep="\n")
