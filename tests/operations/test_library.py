"""The library's methods, held to the tools, to their docstrings and to the reference."""

import inspect
import re
import subprocess
import sys
from typing import get_args, get_type_hints

import pytest
from pydantic import BaseModel, TypeAdapter

import redisnav
from redisnav import InvalidInput, Navigator
from support import ROOT

METHODS = {name: method for name, method in vars(Navigator).items() if not name.startswith("_")}
TOOLS = [
    *("search", "find_pages", "search_chunks", "get_command", "read", "list_sources"),
    *("changes", "research", "research_resume"),
]
NOT_FOR_THE_TOOL = ("self", "caller", "on_progress")


def options_of(method):
    return {name: one for name, one in inspect.signature(method).parameters.items() if name not in NOT_FOR_THE_TOOL}


def json_types(annotation):
    schema = TypeAdapter(annotation).json_schema()
    return {one["type"] for one in schema.get("anyOf", [schema])} - {"null"}


def models_in(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation
        inner = [field.annotation for field in annotation.model_fields.values()]
    else:
        inner = get_args(annotation)
    for one in inner:
        yield from models_in(one)


def test_every_method_is_typed_and_documented():
    described = set()
    for name, method in METHODS.items():
        options, listed = options_of(method), set(re.findall(r"^ +([a-z_]+): ", method.__doc__, re.MULTILINE))
        assert all(one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL) for one in options.values()), name
        assert {*options, "return"} <= get_type_hints(method).keys(), name
        assert listed <= inspect.signature(method).parameters.keys(), name
        described |= listed
        assert {option for option, one in options.items() if one.kind is one.KEYWORD_ONLY} <= described, name


def test_each_tool_that_has_a_method_is_compared(docs):
    assert sorted(METHODS.keys() & docs.core.registry.all_tools().keys()) == sorted(TOOLS)


@pytest.mark.parametrize("name", TOOLS)
def test_a_method_has_its_tools_arguments_types_defaults_and_reply(docs, name):
    tool, options = docs.core.registry.named(name), options_of(METHODS[name])
    assert options.keys() == tool.arguments.model_fields.keys()
    for option, field in tool.arguments.model_fields.items():
        assert json_types(options[option].annotation) == json_types(field.annotation), option
        # None leaves the argument out, so the tool's own default applies.
        allowed = [inspect.Parameter.empty] if field.is_required() else [None, field.default]
        assert options[option].default in allowed, option
    assert get_type_hints(METHODS[name])["return"] is tool.reply


@pytest.mark.parametrize("name", TOOLS)
def test_a_method_passes_each_argument_on(docs, monkeypatch, name):
    async def echo(tool, arguments, caller, on_progress):
        return tool.name, arguments, caller

    monkeypatch.setattr(docs.core.registry, "run", lambda tool, arguments, caller: (tool.name, arguments, caller))
    monkeypatch.setattr(docs.core.registry, "run_async", echo)
    given = {option: f"the {option}" for option in options_of(METHODS[name])}
    assert getattr(docs, name)(**given, caller="the caller") == (name, given, "the caller")


def test_a_misspelt_option_is_invalid_input(sample):
    with pytest.raises(InvalidInput, match=r"limt: this name is unknown\. search takes: query, also, limit,"):
        sample.search("lag", limt=3)


def test_the_types_that_arguments_and_replies_are_made_of_are_exported():
    hints = [hint for method in METHODS.values() for hint in get_type_hints(method).values()]
    models = {model for hint in hints for model in models_in(hint)}
    assert redisnav.Passage in models
    assert [model for model in models if model.__name__ not in redisnav.__all__] == []


@pytest.mark.parametrize("page", ["python", "cli"])
def test_a_generated_reference_is_current(page):
    made = subprocess.check_output([sys.executable, "-X", "utf8", ROOT / f"scripts/{page}_reference.py"]).decode()
    is_current = made == (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    assert is_current, f"Run: python scripts/{page}_reference.py > docs/{page}.md"
