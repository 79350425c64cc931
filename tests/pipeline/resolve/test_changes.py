"""A change that names no old value, from the typed words to the facts."""

from dataclasses import replace

import pytest

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.entities import find_entity
from claude_memory.pipeline.distill.local import distill_turn
from claude_memory.records.claims import Act, Trust
from tests.pipeline.resolve.test_fold import claim, fold, order, outcome


def statuses(*turns):
    statements = [statement for turn in turns for statement in distill_turn(turn)]
    return [fact.status for fact in fold(*(replace(claim(""), statement=s) for s in statements))]


@pytest.mark.parametrize(
    "turns",
    [
        ("The API is deployed on Heroku.", "We've moved to Render."),
        ("We use Jest.", "We switched to Vitest."),
        ("We use Cypress for e2e tests.", "We've moved to Playwright."),
        ("We use Jest.", "We switched to Vitest for the tests."),
        ("We use npm", "from now on use pnpm"),
        ("We use Python 3.9.", "We upgraded to Python 3.12."),
        ("We use Zorblax for feature flags.", "We switched to Flagsmith for feature flags."),
        ("Always use tabs for indentation.", "From now on use spaces for indentation."),
        ("Always indent with tabs.", "From now on use 4 spaces."),
        ("Always use camelCase for file names.", "From now on use kebab-case for file names."),
        ("Always keep lines under 80 characters.", "From now on keep lines under 99 characters."),
        ("Always run black before committing.", "Going forward run ruff before committing."),
        ("Never use default exports.", "Default exports are allowed now."),
    ],
    ids=" ".join,
)
def test_a_change_closes_what_it_is_an_alternative_to(turns):
    assert statuses(*turns) == ["superseded", "active"]


@pytest.mark.parametrize(
    "turns",
    [
        ("Tests use SQLite.", "We switched to Postgres."),
        ("The API is deployed on Render.", "We've moved to Render."),
        ("The API is deployed on Heroku.", "The frontend moved to Vercel."),
        ("The API is on Heroku.", "The frontend is on Vercel.", "We've moved to Render."),
        ("We use Jest.", "We use Vitest."),
        ("We use Jest.", "We switched to pnpm."),
        ("We use Jest.", "We use Mocha.", "We switched to Vitest."),
        ("We use Cypress.", "We also use Playwright now."),
        ("We use React.", "The admin moved to Vue."),
        ("We use Redis for rate limits.", "We switched to Memcached for sessions."),
        ("Always use tabs in Makefiles.", "From now on use spaces for indentation."),
        ("Always use camelCase for variables.", "From now on use kebab-case for file names."),
        ("Never edit src/gen.", "From now on never edit src/proto."),
        ("Never use port 3000.", "From now on never use port 5000."),
    ],
    ids=" ".join,
)
def test_and_nothing_else(turns):
    assert statuses(*turns) == ["active"] * len(turns)


def test_a_change_with_a_holder_of_its_own_leaves_the_parts_alone():
    turns = "The API is on Fly.", "We deploy to Heroku.", "We've moved to Render."
    assert statuses(*turns) == ["active", "superseded", "active"]


def test_an_agents_change_only_disputes_what_a_person_said():
    change = claim("Vitest", "uses_tool", supersedes=True, trust=Trust.AGENT)
    assert outcome(claim("Jest", "uses_tool"), change) == ["Jest: active", "Vitest: disputed"]


def test_settling_a_fact_closes_no_alternative():
    tools = claim("Jest", "uses_tool"), claim("Vitest", "uses_tool")
    settled = outcome(*tools, order("Vitest", Act.SETTLE, "uses_tool"))
    assert settled == ["Jest: active", "Vitest: active"]


def test_alternatives_are_spelled_as_the_distiller_names_them():
    values = [value for group in table("entities")["alternatives"].values() for value in group]
    assert [v for v in values if (entity := find_entity(v)) and entity.name != v] == []
