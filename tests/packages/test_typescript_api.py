"""The API reference of an npm package's declarations."""

import json

import pytest
from package_kit import api_of, pages_of

from redisnav.ecosystems.npm.api.jsdoc import jsdoc_markdown

CORE = """
import type { Base } from "./base.js";
declare class Hidden { drain(): void }
/** Holds connections. */
export declare class Pool<out T> extends Hidden implements Base {
    constructor(size: number, lazy?: boolean);
    /** Gets one. */
    get(key: number): T;
    get(key: string, /* rarely */ fallback?: T): T;
    /** @deprecated since 1.2. Use {@link Pool.get}. */
    fetch: (...keys: string[]) => T;
    get isFull(): boolean;
    private secret;
    _own: number;
    /** @internal */
    hidden(): void;
}
export interface Options extends Base { host: string }
export interface Options { port?: number }
export type Mode = "ebb" | "flow";
export declare enum Level { Low, High = 2 }
export declare namespace util { function clamp(n: number): number }
declare const stringType: (params?: { trim: boolean }) => Pool<string>;
declare const unlisted: number;
export { stringType as string };
"""
EXPORTS = {
    ".": {"require": "./cjs/index.js", "import": {"types": "./dist/index.d.ts"}},
    "./mini": "./dist/mini.mjs",
    "./locales/*": {"types": "./dist/locales/*.d.ts"},
    "./package.json": "./package.json",
}
TIDE = {
    "package.json": json.dumps({"exports": EXPORTS}),
    "cjs/index.d.ts": "export declare const wrong: 1;",
    "dist/index.d.ts": 'export * from "./core.js";\nexport * as t from "./core";\nexport type * from "./base";\n'
    'export { Grain } from "sand";\nexport { default as en } from "./locales/en.js";',
    "dist/core.d.ts": CORE,
    "dist/base.d.ts": "export interface Base { close(force?: boolean): void }",
    "dist/mini.d.mts": "declare function tiny(): void;\nexport default tiny;",
    "dist/locales/en.d.ts": "export default function (count: number): string;",
    "dist/unreached.d.ts": "export declare const unreached: 1;",
}


def read(folder, files, name="tide", **more):
    return pages_of(api_of("npm", folder, files, name, **more))


@pytest.fixture(scope="module")
def tide(tmp_path_factory):
    return read(tmp_path_factory.mktemp("tide"), TIDE)


def test_only_what_the_entry_points_export_is_there(tide):
    assert {name.removeprefix("tide.") for name in tide.names} == {
        *("tide", "tide/mini", "tide/mini.tiny", "tide/locales/en", "en", "t", "Grain", "Mode", "string"),
        *("Pool", "Pool.get", "Pool.fetch", "Pool.isFull", "Pool.drain", "Base", "Base.close"),
        *("Options", "Options.host", "Options.port", "Level", "Level.Low", "Level.High", "util", "util.clamp"),
    }
    assert tide.notes == ""


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("Pool", "class Pool<T> extends Hidden implements Base\nconstructor(size: number, lazy?: boolean)"),
        ("t.Pool.get", "get(key: number): T\nget(key: string, fallback?: T): T"),
        ("t.string", "const string: (params?: { trim: boolean }) => Pool<string>"),
        ("Options.close", "close(force?: boolean): void"),
        ("Mode", 'type Mode = "ebb" | "flow"'),
        ("clamp", "function clamp(n: number): number"),
        ("tide/mini.default", "export default function tiny(): void"),
        ("tide/locales/en.default", "function en(count: number): string"),
        ("Grain", 'export { Grain } from "sand"'),
    ],
)
def test_signatures(tide, name, syntax):
    assert tide.command(name).syntax == syntax


def test_comments_parameters_and_deprecations(tide):
    assert (tide.command("Pool").summary, tide.command("Pool.get").summary) == ("Holds connections.", "Gets one.")
    assert tide.command("Pool").arguments[1] == {"name": "lazy", "type": "boolean", "optional": True}
    fetch = tide.command("Pool.fetch")
    assert (fetch.deprecated_since, fetch.summary) == ("1.2", "Deprecated: since 1.2. Use Pool.get.")


def test_commonjs_declarations_with_parts_in_other_files(tmp_path):
    files = {
        "index.d.ts": '/// <reference path="./array.d.ts" />\nexport = _;\nexport as namespace _;\n'
        "declare const _: _.Static;\ndeclare namespace _ { interface Static {} }",
        "array.d.ts": 'import _ = require("./index");\n'
        'declare module "./index" { interface Static { chunk(n: 1): 1 } }',
    }
    dash = read(tmp_path, files, "@types/sea__dash")
    assert dash.command("@sea/dash.chunk").syntax == dash.command("_.chunk").syntax == "chunk(n: 1): 1"


def test_modules_that_are_declared_by_name(tmp_path):
    files = {"index.d.ts": 'declare module "fs" { function read(): void }\ndeclare module "io" { export * from "fs" }'}
    assert read(tmp_path, files, "@types/runtime").command("io.read").name == "fs.read"


def test_circles_broken_files_and_paths_out_of_the_package(tmp_path):
    (tmp_path / "outside.d.ts").write_text("export declare const outside: 1;")
    files = {
        "package.json": '{"types": "a.d.ts", "exports": {"./out": "../outside.d.ts"}}',
        "a.d.ts": 'export * from "./b";\nexport { x } from "./b";\nexport * as self from "./a";\n'
        'export * from "../outside";\nexport interface A extends A { a: 1 }',
        "b.d.ts": 'export * from "./a";\nexport { x } from "./a";\nexport declare const b: 1;\nclass ) {',
    }
    tide = read(tmp_path / "package", files)
    assert (tide.names, "such as b.d.ts" in tide.notes) == (["tide", "tide.A", "tide.A.a", "tide.b"], True)


def test_jsdoc():
    comment = (
        "Adds, as {@link https://tide.example the manual} says.\n@category Sums\n@param {number} [a=1] - The\n"
        "  first.\n@param b The second.\n@returns The sum.\n@example\nadd(1, 2)\n@example\n```ts\n@decorated\n```"
    )
    assert jsdoc_markdown(comment) == (
        "Adds, as [the manual](https://tide.example) says.\n\n"
        "- `a` (`number`, default `1`): The first.\n- `b`: The second.\n\n"
        "**Returns:** The sum.\n\n```ts\nadd(1, 2)\n```\n\n```ts\n@decorated\n```"
    )


def test_a_type_in_a_jsdoc_tag_is_code():
    assert jsdoc_markdown("@returns {Promise<Wave>} The next.\n@throws {Ebb}\n@default {a: 1}") == (
        "**Returns:** `Promise<Wave>` The next.\n\n**Throws:** `Ebb`\n\n**Default:** {a: 1}"
    )


def test_a_file_that_is_passed_on_may_add_to_another_module(tmp_path):
    files = {
        "package.json": '{"exports": "./index.js"}',
        "index.d.ts": 'export * from "./core";\nexport * from "./dom";',
        "core.d.ts": "export interface Hooks { start(): void }",
        "dom.d.ts": 'declare module "./core" { interface Hooks { paint(): void } }\nexport function mount(): void;',
    }
    assert read(tmp_path, files).names == ["tide", "tide.Hooks", "tide.Hooks.paint", "tide.Hooks.start", "tide.mount"]
