import json

import pytest
from source_kit import anchors, read, write

from redisnav.errors import InvalidInput

API = """
openapi: 3.0.3
info: {title: Pages, description: Keeps <b>pages</b>.}
servers: [{url: "https://api.example.com"}]
security: [{oauth: ["write:page"]}]
paths:
  /pages/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get: {}
    put:
      operationId: updatePage
      tags: [Page edits]
      summary: Update a page
      description: "Replaces it.\\n```\\nleft open"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
      responses: {404: {description: No such page.}}
components:
  parameters:
    id: {name: id, in: path, required: true, description: Which page., schema: {type: integer}}
  schemas:
    Page:
      allOf: [{$ref: "#/components/schemas/Page"}, {required: [status]}]
      properties:
        status: {type: string, enum: [current, draft]}
        children: {type: array, items: {$ref: "#/components/schemas/Page"}}
"""


def describe(root, paths, **more):
    return read(write(root, {"api.json": json.dumps({"swagger": "2.0", "paths": paths, **more})}) / "api.json")


def test_each_operation_is_a_page_with_a_command(tmp_path):
    pages = read(write(tmp_path, {"api.yaml": API}) / "api.yaml", base_url="https://example.com/api").pages
    assert list(pages) == ["index", "operations/get-pages-id", "page-edits/updatepage"]
    page = pages["page-edits/updatepage"]
    [command] = page.commands
    assert (command.name, command.aliases, command.summary) == ("PUT /pages/{id}", ("updatePage",), "Update a page")
    assert command.arguments == ({"name": "id", "type": "integer", "in": "path", "optional": False},)
    assert (page.url, anchors(page)) == (
        "https://example.com/api",
        ["parameters", "request-body", "responses", "authorization"],
    )
    assert {
        "- `id` (path, integer, required): Which page.",
        "- `status` (string, required, one of `current`, `draft`)",
        "- `children[].children` (array of Page)",
        "**404** No such page.",
        "- `oauth` (`write:page`)",
    } <= set(page.markdown.split("\n"))
    assert pages["index"].markdown == "Keeps **pages**.\n\n## Servers\n\n- `https://api.example.com`"


def test_swagger_2_bodies_and_responses_are_read(tmp_path):
    schema = {"$ref": "#/definitions/Pet"}
    operation = {
        "parameters": [{"name": "pet", "in": "body", "schema": schema}],
        "responses": {"200": {"schema": schema}},
    }
    reading = describe(tmp_path, {"/pets": {"post": operation}}, definitions={"Pet": {"properties": {"age": {}}}})
    assert reading.pages["operations/post-pets"].markdown.count("- `age`") == 2


def test_operations_that_would_share_an_id_are_told_apart(tmp_path):
    assert len(describe(tmp_path, {"/a/{b}": {"get": {}}, "/a/b": {"get": {}}}).pages) == 3


def test_a_path_in_another_file_is_named_and_nothing_is_removed(tmp_path):
    reading = describe(tmp_path, {"/a": {"$ref": "a.yaml"}})
    assert "a.yaml is not in this file" in str(reading.errors["/a"])
    assert not reading.listing.complete


@pytest.mark.parametrize(
    "odd", [None, 7, ["\ud800"], "text", [None, [], {}], {"$ref": "#/paths/~1a/get/schema"}, {"items": []}]
)
def test_values_of_the_wrong_shape_are_passed_over(tmp_path, odd):
    operation = dict.fromkeys(["tags", "parameters", "requestBody", "responses", "security", "summary", "schema"], odd)
    reading = describe(tmp_path, {"/a": {"get": operation}}, info=odd, servers=odd, components=odd, tags=odd)
    assert [command.name for page in reading.pages.values() for command in page.commands] == ["GET /a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"name": "x"}', "not an OpenAPI"), ('{"a": ', "not valid JSON"), ("a: [", "not valid YAML"), (b"\x81", "UTF-8")],
)
def test_a_file_that_is_no_description_is_refused(tmp_path, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(write(tmp_path, {"api.json": content}) / "api.json")
