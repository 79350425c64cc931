import pytest

from claude_memory.store import postgres

pytestmark = pytest.mark.postgres


def test_each_migration_runs_once_and_a_newer_schema_is_refused(postgres_url):
    scripts = ["CREATE TABLE a (x int)", "CREATE TABLE b (x int)"]
    with postgres.connect(postgres_url) as connection:
        postgres.migrate(connection, "example", scripts[:1])
        postgres.migrate(connection, "example", scripts)
        assert postgres.schema_version(connection, "example") == 2
        with pytest.raises(postgres.PostgresError, match="newer"):
            postgres.migrate(connection, "example", scripts[:1])


def test_a_described_url_has_no_password():
    assert postgres.describe("postgresql://me:secret@db/x") == "postgresql://me@db/x"
