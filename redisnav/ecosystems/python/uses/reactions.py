"""What a function does about its arguments before it starts its work: the checks that no signature shows.

Libraries keep an old parameter in order to refuse it, or to warn of it. Nothing is run: the statements are followed
for as long as the call's arguments decide them.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from redisnav.ecosystems.uses import Forwarding, Invocation, Reaction

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
_DEPRECATION = re.compile(r"deprecat|FutureWarning|RemovedIn", re.IGNORECASE)
_TRANSLATES = re.compile(r"deprecat|renam", re.IGNORECASE)
_SAYS_REMOVED = re.compile(r"removed|no longer", re.IGNORECASE)


@dataclass(frozen=True)
class _Value:
    parameter: str
    """The one that it came through, if the caller gave it."""
    node: ast.expr | None = None
    """A constant or a default. None if the caller gave something else."""
    keys: dict[str, "_Value"] | None = None
    """Of `**kwargs`."""


def _definitions(scope: ast.AST) -> Iterator[Definition]:
    """Those of a module and of its classes, in the order in which they are written."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, Definition):
            yield node
        if isinstance(node, ast.ClassDef | ast.If | ast.Try):
            yield from _definitions(node)


def implementation(module: ast.Module, line: int) -> Function | None:
    """What a call of the definition at this line runs: a class's constructor, or the function behind overloads."""
    written = list(_definitions(module))
    around = [one for one in written if _first_line(one) <= line <= (one.end_lineno or 0)]
    if not around:
        return None
    found = around[-1]
    if isinstance(found, ast.ClassDef):
        namesakes = [one for one in found.body if isinstance(one, Function) and one.name == "__init__"]
    else:
        namesakes = [
            one for one in written[written.index(found) :] if isinstance(one, Function) and one.name == found.name
        ]
    return next((one for one in namesakes if "overload" not in "".join(map(ast.unparse, one.decorator_list))), None)


def _first_line(definition: Definition) -> int:
    return min(one.lineno for one in (definition, *definition.decorator_list))


def reaction(function: Function, call: Invocation) -> Reaction | None:
    reactions = list(_Walk(function, call).follow(function.body, ""))
    reactions += _of_decorators(function, call)
    return max(reactions, key=lambda one: (one.raises, bool(one.parameter)), default=None)


def forwarding(function: Function) -> Forwarding:
    rest = function.args.kwarg.arg if function.args.kwarg else ""
    callees, keywords = set(), set()
    for node in (node for statement in function.body for node in ast.walk(statement)):
        match node:
            case ast.Call() if any(not one.arg and ast.unparse(one.value) == rest for one in node.keywords):
                callees.add(ast.unparse(node.func).rpartition(".")[2])
            case ast.keyword(arg=str(keyword)) | ast.Constant(value=str(keyword)):
                keywords.add(keyword)
    return Forwarding(frozenset(callees), frozenset(keywords))


def _of_decorators(function: Function, call: Invocation) -> Iterator[Reaction]:
    """One such as `@renamed_parameter("old", "new")` still takes the old name, and warns."""
    for decorator in function.decorator_list:
        if isinstance(decorator, ast.Call) and _TRANSLATES.search(ast.unparse(decorator.func)):
            named = set(re.findall(r"\w+", ast.unparse(decorator)))
            own = {one.arg for one in ast.walk(function.args) if isinstance(one, ast.arg)}
            yield from (Reaction(False, "", name) for name in call.keywords if name in named - own)


class _Walk:
    def __init__(self, function: Function, call: Invocation) -> None:
        self._values = _bind(function.args, call)
        self._has_ended = False

    def follow(self, statements: list[ast.stmt], parameter: str) -> Iterator[Reaction]:
        """`parameter` is the one whose value led here."""
        for statement in statements:
            if self._has_ended:
                return
            match statement:
                case ast.If() if (truth := self._truth(statement.test)) is not None:
                    branch = statement.body if truth else statement.orelse
                    yield from self.follow(branch, self._given_in(statement.test) or parameter)
                case ast.Raise(exc=error):
                    self._has_ended = True
                    if error and (parameter or _SAYS_REMOVED.search(message_of(error))):
                        yield Reaction(True, message_of(error), parameter)
                case ast.Expr(value=value) if warns(value):
                    yield Reaction(False, message_of(value), parameter)
                case ast.Assign(targets=[ast.Name(id=name)]) if known := self._value(statement.value):
                    self._values[name] = known
                case _:
                    self._skip(statement)

    def _skip(self, statement: ast.stmt) -> None:
        """Forget whatever a statement may change."""
        if isinstance(statement, Function | ast.ClassDef):
            return
        for node in ast.walk(statement):
            match node:
                case ast.Return():
                    self._has_ended = True
                case ast.Name(ctx=ast.Store() | ast.Del()):
                    self._values.pop(node.id, None)
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store() | ast.Del()):
                    self._values.pop(name, None)
                case ast.Attribute(value=ast.Name(id=name), attr="pop" | "update" | "setdefault" | "clear"):
                    self._forget_keys(name, statement)

    def _forget_keys(self, name: str, statement: ast.stmt) -> None:
        """`kwargs.pop("a")` takes only "a"."""
        named = _texts_in(statement)
        value = self._values.get(name)
        if value and value.keys is not None and named:
            for key in named & value.keys.keys():
                del value.keys[key]
        else:
            self._values.pop(name, None)

    def _value(self, node: ast.expr) -> _Value | None:
        match node:
            case ast.Name():
                return self._values.get(node.id)
            case ast.Constant():
                return _Value("", node)
            case ast.Call(ast.Attribute(owner, "pop" | "get" as method), [ast.Constant(str(key)), *default]):
                keys = getattr(self._value(owner), "keys", None)
                if keys is not None:
                    found: _Value | None = keys.pop(key, None) if method == "pop" else keys.get(key)
                    return found or _Value("", default[0] if default else ast.Constant(None))
        return None

    def _truth(self, test: ast.expr) -> bool | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(self._truth(operand))
            case ast.BoolOp(operator, operands):
                deciding = isinstance(operator, ast.Or)
                truths = [self._truth(one) for one in operands]
                return deciding if deciding in truths else None if None in truths else not deciding
            case ast.Compare(left, [operator], [right]):
                truth = self._compared(left, operator, right)
                return _negated(truth) if isinstance(operator, ast.IsNot | ast.NotEq | ast.NotIn) else truth
            case ast.Call(ast.Name("isinstance"), [subject, types]):
                return _is_instance(self._value(subject), types)
        value = self._value(test)
        if value and value.keys is not None:
            return bool(value.keys)
        return bool(value.node.value) if value and isinstance(value.node, ast.Constant) else None

    def _compared(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> bool | None:
        if not (value := self._value(left)):
            return None
        if isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
            if value.node is None:  # what a caller gives is hardly ever None, or the mark for "not given"
                is_mark = not isinstance(right, ast.Constant) or right.value is None
                return False if is_mark and isinstance(operator, ast.Is | ast.IsNot) else None
            if isinstance(value.node, ast.Constant) and isinstance(right, ast.Constant):
                return value.node.value == right.value
            if ast.dump(value.node) == ast.dump(right):
                return True
            return False if value.parameter and isinstance(operator, ast.Is | ast.IsNot) else None
        if not isinstance(operator, ast.In | ast.NotIn) or not isinstance(value.node, ast.Constant):
            return None
        if (keys := getattr(self._value(right), "keys", None)) is not None:
            return value.node.value in keys
        choices = right.elts if isinstance(right, ast.Tuple | ast.List | ast.Set) else [right]
        constants = [one.value for one in choices if isinstance(one, ast.Constant) and one is not right]
        return value.node.value in constants if len(constants) == len(choices) else None

    def _given_in(self, test: ast.expr) -> str:
        for node in ast.walk(test):
            if isinstance(node, ast.Name) and (value := self._values.get(node.id)):
                named = _texts_in(test)
                keys = sorted(value.keys or (), key=lambda key: key not in named)
                if given := value.parameter or "".join(keys[:1]):
                    return given
        return ""


def _bind(parameters: ast.arguments, call: Invocation) -> dict[str, _Value]:
    positional = [one.arg for one in (*parameters.posonlyargs, *parameters.args)]
    keyword_only = [one.arg for one in parameters.kwonlyargs]
    defaults = dict(zip(reversed(positional), reversed(parameters.defaults), strict=False))
    defaults |= {name: one for name, one in zip(keyword_only, parameters.kw_defaults, strict=True) if one}
    if positional[:1] in (["self"], ["cls"]):
        del positional[0]
    arguments = dict(zip(positional, call.positional, strict=False)) | dict(call.keywords)
    given = {name: _Value(name, _constant(argument.literal)) for name, argument in arguments.items()}
    values = {name: given.pop(name) for name in (*positional, *keyword_only) if name in given}
    if call.unpacked:
        return values
    if parameters.kwarg:
        values[parameters.kwarg.arg] = _Value("", keys=given)
    return {name: _Value("", default) for name, default in defaults.items()} | values


def _constant(literal: str) -> ast.expr | None:
    node = ast.parse(literal, mode="eval").body if literal else None
    return node if isinstance(node, ast.Constant) else None


def _is_instance(value: _Value | None, types: ast.expr) -> bool | None:
    if not value or not isinstance(value.node, ast.Constant):
        return None
    names = {ast.unparse(one) for one in getattr(types, "elts", [types])}
    if names & {kind.__name__ for kind in type(value.node.value).__mro__}:
        return True
    return False if names <= {"str", "bytes", "int", "float", "bool", "list", "tuple", "dict", "set"} else None


def _texts_in(node: ast.AST) -> set[str]:
    return {one.value for one in ast.walk(node) if isinstance(one, ast.Constant) and isinstance(one.value, str)}


def _negated(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def warns(node: ast.AST) -> bool:
    is_warning = isinstance(node, ast.Call) and re.search("warn|deprecat", ast.unparse(node.func), re.IGNORECASE)
    return bool(is_warning and _DEPRECATION.search(ast.unparse(node)))


def message_of(node: ast.expr) -> str:
    """The text that an error or a warning is made with."""
    for argument in getattr(node, "args", []):
        parts = argument.values if isinstance(argument, ast.JoinedStr) else [argument]
        if any(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in parts):
            return "".join(str(part.value) if isinstance(part, ast.Constant) else "…" for part in parts)
    return ""
