import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_memory.pipeline.distill.project_commands import observed_commands


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make test", {"make test": "test"}),
        ("cd /srv/shop && make  test 2>&1", {"make test": "test"}),
        ("CI=1 timeout 600 uv run pytest -q --tb=short > out.log", {"uv run pytest": "test"}),
        (".venv/bin/python -m pytest tests/", {".venv/bin/python -m pytest tests/": "test"}),
        ("source .venv/bin/activate; pytest -x", {"pytest": "test"}),
        ("set -o pipefail; cargo test 2>&1 | tail -20", {"cargo test": "test"}),
        (
            "go vet ./... && go test -race ./...",
            {"go vet ./...": "lint", "go test -race ./...": "test"},
        ),
        ("mise run test:ci", {"mise run test:ci": "test"}),
        ("./gradlew build", {"./gradlew build": "build"}),
        ("./scripts/run_tests.sh", {"./scripts/run_tests.sh": "test"}),
        ("bundle exec rspec", {"bundle exec rspec": "test"}),
        ("npx tsc --noEmit", {"npx tsc --noEmit": "lint"}),
        ("pnpm eslint .", {"pnpm eslint .": "lint"}),
        ("npm run build", {"npm run build": "build"}),
        ("python manage.py runserver", {"python manage.py runserver": "run"}),
        ("docker compose up -d", {"docker compose up -d": "run"}),
    ],
)
def test_a_command_for_the_whole_project_is_observed(command, expected):
    found = {s.object: s.predicate.removesuffix("_command") for s in observed_commands(command)}
    assert found == expected


@pytest.mark.parametrize(
    "command",
    [
        *("ruff check cart.py", "pytest -k total | tail", "tox -e lint", "cargo test --no-run"),
        *("pytest | tail -5", "make test || true", "make test; echo done", "npm run dev &"),
        *("pytest --version", "pytest --collect-only", "make -n test", "npm install jest"),
        *("echo make test", "grep -r pytest .", "git commit -m 'a; make test'", "test -f x", "ls"),
        *("echo 'x && make test && y'", "cat <<EOF\nmake test\nEOF", "! make test", "npm run", ""),
    ],
)
def test_a_masked_or_unrelated_command_is_not_observed(command):
    assert observed_commands(command) == []


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("uv run pytest tests/test_cart.py -q 2>&1", "uv run pytest"),
        ("python -m pytest -k 'total and (vat or tax)'", "python -m pytest"),
        ("cd api && go test ./cart -run TestVat", "go test"),
        ("npm test -- cart.spec.ts", "npm test"),
        ("npx vitest run src/cart.test.ts", "npx vitest run"),
        ("bundle exec rspec spec/cart_spec.rb:12", "bundle exec rspec"),
        ("./scripts/test.sh cart", "./scripts/test.sh"),
    ],
)
def test_a_run_of_a_few_tests_gives_its_runner(command, runner):
    [statement] = observed_commands(command)
    assert (statement.predicate, statement.object) == ("test_command", runner)


def test_the_statement_is_readable_and_quotes_the_command():
    [statement] = observed_commands("cd api && make test")
    assert statement.text == "Tests run with `make test`."
    assert statement.quote == "cd api && make test"


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["make", "test", "npm", "run", "pytest", *"&|;>'x", "&&", "--"])))
def test_no_shell_syntax_reaches_a_statement(words):
    for statement in observed_commands(" ".join(words)):
        assert not set(statement.object) & set("&|;>'")
