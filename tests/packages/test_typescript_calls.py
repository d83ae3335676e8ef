"""An npm package is shown as a caller writes it, however the package spells it."""

import json

import pytest
from package_kit import api_of, pages_of

from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.reference.objects import Deprecation, Location


def read(folder, files, borrowed=(), **manifest):
    return api_of("npm", folder, {"package.json": json.dumps(manifest), **files}, borrowed=borrowed)


def test_a_path_that_exports_closes_is_left_out(tmp_path):
    files = {
        "types/reel.d.ts": 'export declare function wind(): void;\nexport { release } from "./internal/reel.js";',
        "types/internal/reel.d.ts": "export declare function release(): void;\nexport declare function reset(): void;",
        "types/secret.d.ts": "export declare function secret(): void;",
    }
    target = {"types": "./types/*.d.ts", "default": "./lib/*.js"}
    exports = {"./*": target, "./*.js": target, "./internal/*": None, "./secret": None, "./secret.js": None}
    tide = pages_of(read(tmp_path, files, exports=exports))
    assert tide.names == ["tide/reel", "tide/reel.release", "tide/reel.wind"]


TYPES = """
export type Options = {
  /** Where to fly: `@site/beach`. */
  site?: string;
} & ({
  /** Height in metres. */
  height?: number;
}) & Readonly<Omit<Hidden, 'secret' | "other">>;
interface Hidden { wind: number; secret: 1; other: 2 }
export type Few = Pick<Options, 'site'>;
export type Result = { ok: true } | { /** What failed. */ error: string };
export declare function format(
  date: Date, // any
  options?: {
    /** See https://tide.example */
    suffix?: boolean
    unit: 'a//b' | 'c'
    nested: { a: 1
      b(): void }
  },
): string;
export declare class Base { constructor(size: number) }
export declare class Client extends Base {
  /**
   * Fetches.
   * @deprecated Use client.query(options) instead. It goes in v6.
   * @returns Data.
   */
  fetch(): void;
  /** @deprecated Use {@link Client#fetch}. */
  get(old: number): void;
  get(key: string): void;
}
export {
  /** @deprecated Use `format` instead. */
  format as formatDate,
};
"""


@pytest.fixture(scope="module")
def types(tmp_path_factory):
    return read(tmp_path_factory.mktemp("types"), {"index.d.ts": TYPES})


def test_members_of_types_that_are_put_together(types):
    tide = pages_of(types)
    members = {name for name in types.by_name() if name.startswith(("tide.Options.", "tide.Few."))}
    assert members == {"tide.Options.site", "tide.Options.height", "tide.Options.wind", "tide.Few.site"}
    summaries = [tide.command(name).summary for name in ("Options.site", "Options.height", "Result.error")]
    assert summaries == ["Where to fly: @site/beach.", "Height in metres.", "What failed."]


def test_signatures_keep_their_separators_and_an_inherited_constructor(types):
    assert pages_of(types).command("format").syntax == (
        "function format(date: Date, options?: { suffix?: boolean; unit: 'a//b' | 'c'; nested: { a: 1; b(): void } })"
        ": string"
    )
    assert pages_of(types).command("Client").syntax == "class Client extends Base\nconstructor(size: number)"
    assert types.by_name()["tide.format"].location == Location("tide/index.d.ts", 12, 21, "archive/index.d.ts")


def test_deprecations_with_what_to_use(types):
    named = types.by_name()
    message = "Use client.query(options) instead. It goes in v6."
    assert named["tide.Client.fetch"].deprecation == Deprecation("", message, "client.query")
    get = named["tide.Client.get"]
    assert [one.deprecation and one.deprecation.replacement for one in (get, *get.signatures)] == [
        None,
        "Client.fetch",
        None,
    ]
    assert (named["tide.formatDate"].deprecation.replacement, named["tide.format"].deprecation) == ("format", None)


DOC = "/**\n * Send the kite up.\n * @param {number} height In metres.\n */\n"


@pytest.mark.parametrize(
    "files",
    [
        {"index.js": DOC + "export function launch(height) {}\nfunction hidden() {}"},
        {"index.js": DOC + "export const launch = (height) => <Kite />;"},
        {
            "index.js": 'export { default as launch } from "./a"',
            "a/index.js": DOC + "export default function (height) {}",
        },
        {"index.js": DOC + "exports.launch = function (height) {};"},
        {"index.js": DOC + "function launch(height) {}\nmodule.exports = { launch };"},
        {"index.js": "module.exports = {\n" + DOC + "launch(height) {} };"},
        {"index.js": "module.exports = require('./a');", "a.js": DOC + "module.exports.launch = height => 1"},
        {"index.js": "const { go } = require('./a');\nexports.launch = go", "a.js": DOC + "exports.go = height => 1"},
        {
            "index.js": "var _a = _interopRequireDefault(require('./a'));\nObject.defineProperty(exports, 'launch', "
            "{ enumerable: true, get: function () { return _a.default; } });",
            "a.js": "exports.default = void 0;\nexports.default = go;\n" + DOC + "function go(height) {}",
        },
    ],
)
def test_a_package_without_declarations_is_read_from_its_scripts(tmp_path, files):
    tide = pages_of(read(tmp_path, files))
    launch = tide.command("tide.launch")
    assert (launch.syntax, launch.summary) == ("function launch(height)", "Send the kite up.")
    assert (launch.arguments[0]["type"], "tide.hidden" in tide.names) == ("number", False)


def test_a_constructor_function_with_its_prototype(tmp_path):
    script = (
        "module.exports = Kite;\nfunction Kite(size = 1) {}\n" + DOC + "Kite.prototype.launch = function (height) {}"
    )
    tide = pages_of(read(tmp_path, {"lib/kite.js": script}, main="lib/kite"))
    assert tide.command("Kite").syntax == "export default function Kite(size = 1)"
    assert tide.command("Kite.launch").syntax == "launch(height)"


def test_a_workspace_package_is_read_from_its_typescript(tmp_path):
    source = "export async function launch(height: number = 3): Promise<void> { await 1 }\nconst hidden = 1;"
    tide = pages_of(read(tmp_path, {"src/index.ts": source}, main="src/index.ts"))
    assert tide.names == ["tide", "tide.launch"]
    assert tide.command("launch").syntax == "async function launch(height: number = 3): Promise<void>"


def test_comments_that_only_the_scripts_have(tmp_path):
    files = {
        "typings.d.ts": "declare module 'tide' {\n function launch(height: number): void\n namespace launch {}\n}",
        "esm/index.js": 'export { default as launch } from "./launch/index.js";',
        "esm/launch/index.js": DOC + "export default function launch(dirtyHeight) {}",
    }
    launch = pages_of(read(tmp_path, files, typings="typings.d.ts", module="esm/index.js")).command("launch")
    assert (launch.syntax, launch.summary) == ("function launch(height: number): void", "Send the kite up.")


def test_objects_of_another_package_that_it_passes_on_or_inherits(tmp_path):
    files = {
        "index.d.ts": 'import { Base } from "shore";\nimport { Salt } from "salt";\nexport * from "@sea/core";\n'
        "export interface App<T extends Salt> extends Base<T> { salt: Salt }"
    }
    borrowed = {
        "@sea/core/package.json": '{"dependencies": {"reef": "1"}}',
        "@sea/core/index.d.ts": 'export { Reef } from "reef";\nexport declare function dive(): void;',
        "@types/shore/package.json": "{}",
        "@types/shore/index.d.ts": "export interface Base<T> { mount(): T }",
    }
    dependencies = dict.fromkeys(("@types/shore", "salt", "@sea/core"), "1")
    named = read(tmp_path, files, borrowed, dependencies=dependencies).by_name()
    assert ECOSYSTEMS["npm"].borrowed(tmp_path) == {"@types/shore", "@sea/core", "reef"}
    assert named["tide.dive"].location.file == "@sea/core/index.d.ts"
    assert named["tide.App.mount"].signatures[0].text == "mount(): T"


@pytest.mark.parametrize(("version", "legacy"), [("4.0.0", {"tide/v3", "tide/v3.string"}), ("3.25.0", set())])
def test_a_copy_for_old_callers_is_marked(tmp_path, version, legacy):
    files = {
        "index.d.ts": 'export * from "./v4"',
        **dict.fromkeys(("v3.d.ts", "v4.d.ts"), "export function string(): 1"),
    }
    api = read(tmp_path, files, version=version, exports={".": "./index.js", "./v3": "./v3.js", "./v4": "./v4.js"})
    assert {found.name for found in api.with_members() if found.is_legacy} == legacy


def test_without_exports_a_file_at_the_top_is_a_way_in(tmp_path):
    files = {"index.d.ts": "export {}", "server.d.ts": 'export * from "./dist/a"', "dist/a.d.ts": "export const a: 1"}
    assert pages_of(read(tmp_path, files)).names == ["tide", "tide/server", "tide/server.a"]


def test_types_that_the_compiler_writes_and_the_parser_lacks(tmp_path):
    types = 'export declare const add: import("./a").Fn<\n  Date,\n>;\nexport interface A {\n  abstract: 1;\n  b: 2 }'
    tide = pages_of(read(tmp_path, {"index.d.ts": types}))
    assert (tide.command("add").syntax, tide.command("A.b").syntax, tide.notes) == ("const add: Fn<Date>", "b: 2", "")
