"""Telling code from prose, where the markup does not say: in an unknown directive, an indented block or an example."""

import ast
import re
import textwrap
import warnings

_MAX_PARSED = 50_000  # characters
_MARK_OF_CODE = re.compile(r"[(={;$]|\bimport\b|:\n")
_MARKUP = re.compile(r"(?m)``|:\w+:`|`_|^\s*\.\. \S|::$|^\s*:\w[^:\n]*:(?: |$)")
_PROMPT = re.compile(r"\$ \S|In \[\d+\]: ")
_STATEMENT = re.compile(
    r"\s*(?:(?:async )?def \w+\(|class \w+[(:]|import [\w.]+|from [\w.]+ import |@[\w.]+(?:\(|$)"
    r"|(?:const|let|var) \w+ ="
    r"|(?:await |return )?[\w.]+\(.*[(),:]$|[\w.\[\]\"']+ [-+]?= \S+(?:$|.*[(),\]\"']$)|[)\]}]+[,;]?$|.*(?:\{|\);)$"
    r"|(?:async )?(?:with|for|if|elif|while) .*[(.=].*:$|(?:try|else|finally|except.*):$|\.\.\.$|#|//)"
)
_PLAIN_VALUES = (ast.Name, ast.Attribute, ast.Constant, ast.Tuple, ast.BinOp, ast.BoolOp, ast.Compare, ast.UnaryOp)


def is_code(text: str) -> bool:
    """Whether it is valid Python that does something, starts at a shell's prompt, or is mostly statements."""
    if not _MARK_OF_CODE.search(text):
        return False
    code = textwrap.dedent(text).strip("\n")
    if _PROMPT.match(code) or _is_python(code):
        return True
    if _MARKUP.search(code) or code.startswith(">>>"):
        return False
    lines = [line for line in code.split("\n") if line.strip()]
    statements = sum(bool(_STATEMENT.match(line[:200])) for line in lines)
    return statements > 1 and 2 * statements > len(lines)


def is_code_paragraph(text: str) -> bool:
    """One line that is only a call, such as `list(int)`, is more often a type or a remark."""
    return ("\n" in text or " = " in text or "import " in text) and is_code(text)


def opens_block(line: str) -> bool:
    """Whether a line is a statement that goes on in the indented lines below it."""
    return line.endswith((":", "(", "[", "{")) and bool(_STATEMENT.match(line[:200]) or " = " in line)


def _is_python(code: str) -> bool:
    """Prose parses too now and then: "Default: None", "int or float", "bool (optional)"."""
    if len(code) > _MAX_PARSED or re.match(r"[\w.]+ [(\[]|[-*+] |\w+ ?: ", code):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return any(not (isinstance(one, ast.Expr) and isinstance(one.value, _PLAIN_VALUES)) for one in statements)
