"""A project's fact hides a global one by the same rule, in the present and at a past time."""

from contextlib import closing

import pytest

from claude_memory.records.claims import Statement, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.predicates import family_of
from claude_memory.records.projects import GLOBAL, Project, RepoLocation, View
from claude_memory.store import facts, schema
from claude_memory.store.claims import Fold
from claude_memory.store.connection import connect

SHOP = View(Project(1, RepoLocation("/shop")))


def fact(name, project_id, slot, status=Status.ACTIVE, replaces=""):
    said = Statement(predicate="uses_tool", object=name, text=name, quote=name, replaces=replaces)
    return Fact(
        id=name,
        project_id=project_id,
        statement=said,
        status=status,
        trust=Trust.TYPED,
        valid_from=0,
        last_said=0,
        slot=slot,
        claim_ids=(),
    )


@pytest.mark.parametrize(
    ("shared", "own", "shown"),
    [
        pytest.param(fact("npm", GLOBAL, "a"), fact("pnpm", 1, "a"), {"pnpm"}, id="same slot"),
        pytest.param(
            fact("npm", GLOBAL, "a"), fact("pnpm", 1, "b", replaces="NPM"), {"pnpm"}, id="replaced"
        ),
        pytest.param(fact("npm", GLOBAL, "a"), fact("uv", 1, "b"), {"npm", "uv"}, id="unrelated"),
        pytest.param(
            fact("npm", GLOBAL, "a", Status.SUPERSEDED),
            fact("pnpm", 1, "a"),
            {"npm", "pnpm"},
            id="history stays",
        ),
    ],
)
def test_the_present_and_the_past_hide_the_same_global_facts(shared, own, shown):
    with closing(connect(":memory:")) as db:
        schema.apply_migrations(db, 0)
        past = facts.visible_among(db, SHOP, [shared, own])
        for one in (shared, own):
            facts.replace_fold(db, Fold(one.project_id, family_of("uses_tool")), [one])
        present = facts.visible(db, SHOP, Status)
    assert {f.id for f in past} == shown
    assert {f.id for f in present} == shown
