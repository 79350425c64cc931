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
        ("Remember that the API runs on port 3000.", "The API now runs on port 8080."),
        ("Always run the tests before merging.", "We no longer run the tests before merging."),
        ("We use MySQL.", "We switched from MySQL to Postgres for better search."),
        ("We use MySQL.", "We switched from MySQL to Postgres in production."),
        ("We use Postgres for the queue.", "We moved the queue from Postgres to Redis."),
        ("We use Redis for caching.", "We dropped Redis for good."),
        ("We use Celery for async work.", "We no longer use Celery for jobs."),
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
        ("We use Postgres.", "We use SQLite instead of Postgres for the tests."),
        ("We use Postgres.", "We moved the cache from Postgres to Redis."),
        ("We use Postgres.", "We don't use Postgres for the queue anymore."),
        ("We use Postgres.", "We switched to ClickHouse for event logs."),
        ("We use Postgres.", "For the tests:\n- we use SQLite"),
        ("We deploy to AWS.", "We moved images from AWS to Cloudflare."),
        ("We use Redis for caching.", "We use Redis for rate limiting."),
        ("We use Redis for caching.", "We no longer use Redis for sessions."),
        ("Always merge dev into main.", "From now on never merge main into dev."),
        ("Never import core from ui.", "Never import ui from core."),
    ],
    ids=" ".join,
)
def test_a_change_leaves_unrelated_facts_active(turns):
    assert statuses(*turns) == ["active"] * len(turns)


@pytest.mark.parametrize(
    "turns",
    [
        ("We use Redis for caching.", "We use Redis as a cache.", "We use Redis."),
        ("Always run lint and tests before pushing.", "Always run tests and lint before pushing."),
        ("Never copy data from prod to dev.", "Never copy data to dev from prod."),
    ],
    ids=" ".join,
)
def test_other_words_for_one_purpose_or_direction_are_one_fact(turns):
    assert statuses(*turns) == ["active"]


def test_a_tool_that_loses_one_job_keeps_the_other():
    jobs = "We use Redis for caching.", "We use Redis for locks."
    assert statuses(*jobs, "We moved the cache from Redis to Memcached.")[:2] == [
        "superseded",
        "active",
    ]
    assert statuses(*jobs, "We dropped Redis.")[:2] == ["superseded", "superseded"]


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
