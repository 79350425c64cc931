"""Makes transcripts of the shape that real ones have, from a seed.

The words are the standard library's: its docstrings for talk, and its code for tool output.
"""

import ast
import random
import re
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

from tests.support.product import PROGRAM, Product

PROJECTS = 5
SESSIONS = 280
"""About 250 MB, of which a little over 1% is talk."""
TURNS_IN_SESSION = 6
MESSAGES = 100_000
FILES = 10_000
CLAIMS = 2_000
STATEMENTS = (
    "We use {} for storage.",
    "We switched to {} last week.",
    "Always run the {} checks before committing.",
    "Never edit the {} files by hand.",
)
NAMES = ("PostgreSQL", "MySQL", "SQLite", "MongoDB")
CLAIM_SHAPES: dict[str, Callable[[int], str]] = {
    "one-slot": lambda number: f"We switched to {NAMES[number % len(NAMES)]}.",
    "one-fact": lambda number: "We use PostgreSQL.",
    "all-distinct": lambda number: f"Never edit the files in src/gen{number}.",
}
"""By project: the statement with a given number."""


@cache
def modules() -> list[Path]:
    return sorted(Path(random.__file__).parent.glob("*.py"))


@cache
def code() -> str:
    return "".join(module.read_text(errors="replace") for module in modules())


@cache
def sentences() -> list[str]:
    kinds = (ast.Module, ast.ClassDef, ast.FunctionDef)
    nodes = (node for module in modules() for node in ast.walk(ast.parse(module.read_bytes())))
    texts = (ast.get_docstring(node) or "" for node in nodes if isinstance(node, kinds))
    found = (part for text in texts for part in re.split(r"(?<=\.)\s+", text))
    return [" ".join(part.split()) for part in found if 20 < len(part) < 300]


def prose(chance: random.Random, most_sentences: int) -> str:
    return " ".join(chance.choices(sentences(), k=chance.randint(1, most_sentences)))


def request(chance: random.Random) -> str:
    """Three turns in a hundred state something lasting, as in real talk."""
    lasting = chance.choice(STATEMENTS).format(chance.choice(NAMES))
    return f"{prose(chance, 6)} {lasting}" if chance.random() < 0.03 else prose(chance, 6)


def write_working_sessions(product: Product, size: int) -> None:
    chance, sessions = random.Random(1), size * SESSIONS
    for number in range(sessions):
        session = product.transcript(f"p{number % PROJECTS}", days_ago=20 - 19 * number / sessions)
        for _ in range(TURNS_IN_SESSION):
            session.say(request(chance))
            for _ in range(6):
                session.reply(prose(chance, 8))
                for _ in range(chance.randint(1, 4)):
                    start, chars = chance.randrange(len(code())), chance.lognormvariate(7.7, 1.2)
                    output, name = code()[start : start + int(chars)], chance.choice(modules()).name
                    if chance.random() < 0.5:
                        session.tool("Read", {"file_path": str(session.project / name)}, output)
                    else:
                        session.run(
                            f"pytest test_{name} -k case{start}", output, failed=not start % 10
                        )


def write_claims(product: Product, size: int) -> None:
    for project, statement in CLAIM_SHAPES.items():
        session = product.transcript(project)
        lines = (session.record("user", statement(number)) for number in range(size * CLAIMS))
        session.append(b"".join(lines))


def write_long_talks(product: Product, size: int) -> None:
    _write_talk(product, sessions=size * MESSAGES // 100, turns=50, projects=PROJECTS)


def write_short_talks(product: Product, size: int) -> None:
    _write_talk(product, sessions=size * FILES, turns=1, projects=100)


def _write_talk(product: Product, sessions: int, turns: int, projects: int) -> None:
    """Each turn is a request and a reply, with no tool calls."""
    chance = random.Random(2)
    for number in range(sessions):
        session = product.transcript(
            f"p{number % projects}", days_ago=300 - 299 * number / sessions
        )
        lines = (
            session.record("user", prose(chance, 2)) + session.record("assistant", prose(chance, 5))
            for _ in range(turns)
        )
        session.append(b"".join(lines))


def ingest() -> None:
    """Read what is not yet stored, however long that takes."""
    subprocess.run([PROGRAM, "ingest"], check=True, capture_output=True)


def questions(count: int) -> list[str]:
    """Six words of some sentence each."""
    chance = random.Random(3)
    long_enough = [sentence.split() for sentence in sentences() if sentence.count(" ") > 8]
    return [" ".join(chance.sample(words, 6)) for words in chance.sample(long_enough, count)]
