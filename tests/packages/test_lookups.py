"""What `get_command` says of a package's objects."""

import pytest
from package_kit import api_of, pages_of

from redisnav import Command, Navigator, NotFound, Page, Settings

APP = '''
TIMEOUT = 5

class Scaffold:
    def route(self, rule, strict=None):
        """Adds a route.

        :param rule: The URL
            rule.
        """
        if strict is not None:
            warn("It is always strict.", DeprecationWarning)

    @deprecated("Use `route` instead.")
    def expose(self): ...

class Flask(Scaffold): ...
class Model: ...
def render_template(): ...
'''
FILES = {
    "tide-2.dist-info/METADATA": "Version: 2.0",
    "tide/__init__.py": "from .app import *",
    "tide/app.py": APP,
    "tide/v1.py": "class Model: ...\nclass Flask: ...",
    "tide/web/model.py": "def model(): ...",
}


@pytest.fixture(scope="module")
def tide(redis_url, tmp_path_factory):
    pages = pages_of(api_of("pypi", tmp_path_factory.mktemp("tide"), FILES)).pages.values()
    with Navigator(settings=Settings(redis_url=redis_url, namespace="lookups")) as navigator:
        assert navigator.put_pages(pages, name="tide@2.0").ok
        yield navigator


def test_an_object_has_its_place_its_arguments_and_its_deprecation(tide):
    [constant], [route], [expose] = (
        tide.get_command(name).results for name in ("TIMEOUT", "Flask.route", "Flask.expose")
    )
    assert (constant.syntax, constant.file, constant.line) == ("TIMEOUT = 5", "tide/app.py", 2)
    assert (expose.deprecated, expose.replaced_by, "deprecated" in route.model_dump()) == (
        "Use `route` instead.",
        "route",
        False,
    )
    assert route.arguments == [
        {"name": "rule", "description": "The URL rule."},
        {"name": "strict", "default": "None", "deprecated": "It is always strict."},
    ]


def test_a_copy_for_old_callers_comes_last_unless_it_is_asked_for(tide):
    found = [(one.name, one.legacy) for one in tide.get_command("Model").results]
    assert found == [("tide.Model", False), ("tide.web.model.model", False), ("tide.v1.Model", True)]
    assert [one.name for one in tide.get_command("v1.Model").results] == ["tide.v1.Model"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Flask.rotue", "Flask.route"),
        ("flask.rout", "Flask.route"),
        ("Flsk.rooute", "Flask.route"),
        ("tide.Flask.routes", "tide.Flask.route"),
        ("render_tempalte", "render_template"),
        ("rendertemplates", "render_template"),
        ("tide.templating.render_template", "tide.app.render_template"),
        ("Falsk", "Flask"),
    ],
)
def test_a_misspelt_name_or_alias_gets_the_right_one_first(tide, typed, meant):
    with pytest.raises(NotFound, match=rf"named '{typed}'\. Did you mean {meant}[,?]"):
        tide.get_command(typed)


def test_an_unrelated_name_gets_no_suggestion(tide):
    with pytest.raises(NotFound, match="Use search"):
        tide.get_command("tide.Harbour")


def test_reading_a_member_by_its_name_gives_its_own_documentation(tide):
    text = tide.read("Flask.route").text
    assert "Adds a route." in text and "expose" not in text
    assert "expose" in tide.read("Scaffold").text


def test_a_common_name_gives_the_first_few_objects_and_each_definition_once(docs):
    def put(source, *places):
        commands = [Command(name=name, aliases=["Error"], file=file, line=1) for name, file in places]
        docs.put_pages([Page(path="errors", title="Errors", markdown="They fail.", commands=commands)], name=source)

    put("tide@1", ("tide.Error", "sand.py"))
    put("tide@2", ("tide.Error", "sand.py"))
    put("sand@1", ("sand.errors.Error", "sand.py"), *((f"sand.x.m{n}.Error", f"m{n}.py") for n in range(8)))
    reply = docs.get_command("Error")
    assert [one.name for one in reply.results] == ["tide.Error"] * 2 + [f"sand.x.m{n}.Error" for n in range(6)]
    assert reply.notices["more_objects"].startswith("2 more have this name, such as sand.x.m6.Error, sand.x.m7.Error.")
