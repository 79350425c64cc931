import pytest

from claude_memory.errors import UserError
from claude_memory.pipeline.distill.manifests import MANIFEST_NAMES, statements_from_manifest
from tests.pipeline.distill.notation import asserted

PACKAGE = """{
  "name": "shop",
  "packageManager": "pnpm@9.1.0",
  "dependencies": {
    "next": "15.0.0",
    "pg": "^8.0.0",
    "left-pad": "1.0.0"
  },
  "devDependencies": {"typescript": "5", "better-sqlite3": "11"}
}"""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "package.json",
            PACKAGE,
            "tool=pnpm | framework=Next.js | db=PostgreSQL | language=TypeScript | tool=SQLite",
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["Django>=5", "psycopg[binary]"]\n[tool.ruff]',
            "language=Python | framework=Django | db=PostgreSQL | tool=Ruff",
        ),
        (
            "requirements.txt",
            "# django\npymysql==1.1\npymongo\n-r base.txt",
            "language=Python | tool=MySQL | tool=MongoDB",
        ),
        (
            "go.mod",
            "module a\ngo 1.22.3\nrequire (\n\ta.test/jackc/pgx/v5 v5.1.0\n"
            "\ta.test/gin-gonic/gin v1.9.0 // indirect\n)",
            "language=Go 1.22 | db=PostgreSQL",
        ),
        (
            "Cargo.toml",
            '[dependencies]\naxum = "0.7"\nrusqlite = { version = "0.31", optional = true }',
            "language=Rust | framework=Axum | tool=SQLite",
        ),
        ("Gemfile", "gem 'rails'\n# gem 'mysql2'", "language=Ruby | framework=Rails"),
        (
            "compose.yaml",
            "services:\n  db:\n    image: postgres:16\n  cache:\n    image: 'library/redis'",
            "tool=Docker Compose | db=PostgreSQL | tool=Redis",
        ),
        ("prisma/schema.prisma", '  provider = "mysql"', "tool=Prisma | db=MySQL"),
        ("fly.toml", 'app = "shop"', "host=Fly.io"),
        ("apps/web/vercel.json", "{}", "host@web=Vercel"),
        ("package.json", '{"devDependencies": {"vercel": "1"}}', "tool=Node.js | tool=Vercel"),
        ("README.md", "We use Rails.", ""),
    ],
)
def test_a_manifest_states_the_stack(name, text, expected):
    assert asserted(statements_from_manifest(name, text)) == expected
    saved_on_windows = "\ufeff" + text.replace("\n", "\r\n")
    assert asserted(statements_from_manifest(name, saved_on_windows)) == expected


def test_the_quote_is_the_file_and_its_line():
    quotes = {s.object: s.quote for s in statements_from_manifest("package.json", PACKAGE)}
    assert quotes["PostgreSQL"] == 'package.json: "pg": "^8.0.0",'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", "{"),
        ("package.json", "[]"),
        ("package.json", '{"dependencies": 3}'),
        ("pyproject.toml", "[project"),
        ("Cargo.toml", "dependencies = 1"),
    ],
)
def test_a_broken_manifest_is_named(name, text):
    with pytest.raises(UserError, match=name):
        statements_from_manifest(name, text)


def test_every_listed_name_is_read():
    for name in MANIFEST_NAMES:
        text = {"json": '{"name": "a"}', "yml": "adapter: mysql2"}.get(name.rpartition(".")[2], "")
        assert statements_from_manifest(name, text), name
