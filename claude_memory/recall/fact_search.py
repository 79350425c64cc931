"""Keyword search over facts. They are few and short, so they are scanned and have no index."""

import math
from collections import defaultdict
from collections.abc import Sequence

from claude_memory.recall.search.query import Query, Term
from claude_memory.recall.search.snippets import aligned, occurrences
from claude_memory.records.claims import WHOLE_PROJECT
from claude_memory.records.facts import Fact, Status
from claude_memory.records.projects import GLOBAL, View
from claude_memory.store import fact_queries, facts
from claude_memory.store.connection import Db
from claude_memory.store.fact_queries import FactText

MIN_RELATIVE_SCORE = 0.5
MAX_REPLACED = 3

_ASKED_AS = {
    "uses_database": "database db datastore storage stack",
    "auth_method": "auth authentication authenticate login signin sign",
    "deployment_platform": "deployment platform hosting cloud ship stack",
    "uses_framework": "framework library stack",
    "uses_language": "language written stack",
    "uses_tool": "tool tooling stack",
    "convention": "convention rule style guideline",
    "decision": "decision decided",
    "constraint": "constraint rule requirement limit",
    "preference": "preference prefer",
    "test_command": "test command run",
    "build_command": "build compile command",
    "lint_command": "lint linter format command run",
    "run_command": "run start serve command",
}
"""The words with which people ask for a predicate."""
_JOBS = {
    "package manager install dependencies": "npm pnpm yarn bun pip uv poetry pipenv pdm conda "
    "cargo bundler composer maven gradle",
    "test runner framework": "pytest unittest jest vitest mocha rspec minitest junit playwright "
    "cypress",
    "lint linter format formatter": "ruff black flake8 pylint eslint prettier biome rubocop clippy",
    "type checker": "mypy pyright",
    "build bundler": "vite webpack esbuild rollup",
    "orm": "prisma drizzle sqlalchemy sequelize typeorm hibernate",
}
_JOB_OF = {tool: job for job, tools in _JOBS.items() for tool in tools.split()}
"""Words for what each tool does, which a predicate such as `uses_tool` does not say."""
_IN_ANY_FACT = {"use", "uses", "used", "using", "project", "repo", "know", "remember"}


def answering(db: Db, view: View, query: Query) -> list[str]:
    """The ids of the active and disputed facts that match the query, best first.

    The person's own come before their teammates'.
    """
    return best_of(fact_queries.fact_texts(db, view), query)


def best_of(wordings: Sequence[FactText], query: Query) -> list[str]:
    texts = list(map(_searchable, wordings))
    plain = list(map(aligned, texts))
    keywords = [term for term in query.terms if term.match.strip('"') not in _IN_ANY_FACT]
    terms = keywords or query.terms
    scores: dict[int, float] = defaultdict(float)
    covered: dict[int, float] = defaultdict(float)
    for term in terms:
        matching = _facts_matching(term, texts, plain)
        for index in matching:
            scores[index] += term.weight * math.log(2 + len(texts) / len(matching))
            covered[index] += term.weight
    min_score = MIN_RELATIVE_SCORE * max(scores.values(), default=0)
    # A name or a phrase that is asked for by itself is not answered by one of its words.
    needed = sum(term.weight for term in terms) / 2 if query.required else 0
    close = [
        index for index, score in scores.items() if score >= min_score and covered[index] >= needed
    ]
    close.sort(key=lambda index: (bool(wordings[index].author), -scores[index], index))
    return [wordings[index].id for index in close]


def load(db: Db, view: View, ids: Sequence[str]) -> list[Fact]:
    """The facts with these ids, in the same order."""
    owners = (GLOBAL, view.project_id)
    found = {f.id: f for f in facts.by_ids(db, ids) if view.everything or f.project_id in owners}
    return [found[id] for id in ids]


def replaced_by(db: Db, found: Sequence[Fact]) -> list[Fact]:
    """The latest few facts that these superseded, each text once."""
    before = (old for fact in found for old in facts.replaced_by(db, fact.id))
    newest = sorted(before, key=lambda old: -old.valid_from)
    distinct: dict[str, Fact] = {}
    for old in newest:
        if old.status is Status.SUPERSEDED:
            distinct.setdefault(old.statement.text, old)
    return list(distinct.values())[:MAX_REPLACED]


def _searchable(fact: FactText) -> str:
    subject = "" if fact.subject == WHOLE_PROJECT else fact.subject
    job = _JOB_OF.get(fact.object.partition(" ")[0].lower(), "") if "uses" in fact.predicate else ""
    asked_as = _ASKED_AS.get(fact.predicate, fact.predicate)
    return f"{fact.text} {subject} {fact.object} {fact.replaces} {asked_as} {job}"


def _facts_matching(term: Term, texts: Sequence[str], plain: Sequence[str]) -> set[int]:
    return {
        index
        for root in term.roots
        for index, text in enumerate(plain)
        if root in text and occurrences([root], texts[index], text, 1)
    }
