"""The source keeps to what the oldest Python and SQLite that we support can run."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("claude_memory", "pipeline", "watchers", "benchmarks")
ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
POSSESSIVE_OR_ATOMIC = re.compile(r"(?:[*+?]|\{\d*,?\d*\})\+|\(\?>")


@cache
def literals():
    """Each string of the source with its place. An f-string's fields are given as `x`."""
    found = []
    for path in (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.JoinedStr):
                text = "".join(v.value if isinstance(v, ast.Constant) else "x" for v in node.values)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                text = node.value
            else:
                continue
            found.append((f"{path.relative_to(ROOT)}:{node.lineno}", text))
    return found


def is_possessive_or_atomic(text):
    plain = re.sub(r"(?i)\bc\+\+|^\++ ?$", "x", ESCAPE_OR_CLASS.sub("x", text))
    return bool(POSSESSIVE_OR_ATOMIC.search(plain))


@pytest.mark.parametrize("pattern", [r"\s++", "[ab]*+", "(?:a)?+", "a{1,5}+", "(?>a)"])
def test_a_possessive_or_atomic_pattern_is_recognised(pattern):
    assert is_possessive_or_atomic(pattern)


def test_no_pattern_is_possessive_or_atomic_since_python_3_11_2_fails_on_those():
    assert [place for place, text in literals() if is_possessive_or_atomic(text)] == []


def test_no_query_uses_the_json_operator_that_sqlite_3_37_lacks():
    migrations = [(path.name, path.read_text()) for path in ROOT.glob("claude_memory/**/*.sql")]
    assert [place for place, text in literals() + migrations if "->>" in text] == []
