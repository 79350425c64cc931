"""A team on a real server: its commands, its services, its faults, and what plain SQL can do."""

import json
from contextlib import ExitStack, contextmanager

import anyio
import pytest

from claude_memory.store import postgres, postgres_team
from claude_memory.store.postgres import PostgresError, run
from claude_memory.team import server as team_server
from tests.support.killing import run_until_killed
from tests.support.product import Product, wait_for
from tests.support.team import SHOP, checkout, row

pytestmark = pytest.mark.postgres

BLOG = "git.example/acme/blog"
FACTS = "claude_memory_team.facts"
BY_RULE = f'[team]\nshare = ["{SHOP}"]'


class Team:
    """Alice and Bob work on the shop, and Carol on the blog. The lead owns the database."""

    def __init__(self, server, owner, members):
        self.server, self.owner, self._members = server, owner, members
        self.database = server.create_database()
        if not postgres_team.has_role(superuser := self.connect(), "lead"):
            superuser.execute("CREATE ROLE lead LOGIN CREATEROLE")
        superuser.execute(f"ALTER DATABASE {self.database} OWNER TO lead")
        self.manage("init")
        for name, repository in (("alice", SHOP), ("bob", f"https://{SHOP}.git"), ("carol", BLOG)):
            self.manage("add", name, repository)

    def url(self, name="owner"):
        return self.server.url(self.database, name)

    def manage(self, command, *args, **options):
        return self.owner.json("team", command, self.url("lead"), *args, **options)["members"]

    def machine(self, name):
        member = self._members.enter_context(Product(self.owner.home / name, forks=True))
        member.env = {"HOME": str(member.home), "CLAUDE_MEMORY_HOME": str(member.data)}
        checkout(member.project())
        return member

    def join(self, name, machine=None):
        member = self.machine(machine or name)
        member.run("team", "join", self.url(name))
        return member

    def connect(self, name="owner"):
        return self._members.enter_context(postgres.connect(self.url(name)))

    def rows(self):
        with postgres.connect(self.url()) as db:
            return sorted(run(db, f"SELECT author, fact->>'text' FROM {FACTS}"))


@pytest.fixture
def team(postgres_server, product):
    with ExitStack() as members:
        yield Team(postgres_server, product, members)


def share(member, text):
    id = member.json("remember", text)["fact"]["id"]
    member.run("share", id)
    return id


def heard(member):
    return sorted((f["author"], f["text"]) for f in member.facts() if "author" in f)


def rules(count):
    return [f"Never edit the files in src/generated{number}." for number in range(count)]


def test_running_services_pass_on_each_change(team):
    alice, bob = team.join("alice"), team.join("bob")
    alice.serve(), bob.serve()
    id = share(alice, "Never deploy on Fridays.")
    wait_for(lambda: heard(bob) == [("alice", "Never deploy on Fridays.")], 10)
    assert "From teammate alice: Never deploy on Fridays." in bob.run("context")
    alice.run("edit", id, "Never deploy after noon on Fridays.")
    wait_for(lambda: heard(bob) == [("alice", "Never deploy after noon on Fridays.")], 10)
    wait_for(lambda: "0 shared by you, 1 by others" in bob.run("status"))
    assert f"{SHOP}: 1 shared by you" in alice.attempt("doctor").stdout
    alice.run("unshare", id)
    wait_for(lambda: heard(bob) == [], 10)
    alice.run("share", id)
    wait_for(lambda: heard(bob), 10)
    alice.run("forget", "--purge", "--yes", id)
    wait_for(lambda: heard(bob) == team.rows() == [], 10)


def test_a_service_follows_a_join_a_new_checkout_a_changed_setting_and_a_leave(team):
    alice, bob = team.machine("alice"), team.join("bob")
    share(bob, "We use Celery.")
    alice.serve()
    alice.run("team", "join", team.url("alice"), cwd=alice.home)
    assert "not in use on this machine" in " ".join(alice.run("status").split())
    alice.transcript(days_ago=0).say("Never deploy on Fridays.")
    wait_for(lambda: heard(alice), 20)
    alice.run("config", "set", "team.share", SHOP)
    wait_for(lambda: len(team.rows()) == 2, 10)
    alice.run("team", "leave")
    connections = "SELECT 1 FROM pg_stat_activity WHERE usename = 'alice' AND datname = %s"
    superuser = team.connect()
    wait_for(lambda: not run(superuser, connections, team.database), 10)
    assert (heard(alice), team.rows()) == ([], [("bob", "We use Celery.")])


def test_both_sides_of_a_disagreement_see_it_until_one_gives_way(team):
    alice, bob = team.join("alice"), team.join("bob")
    share(alice, "We use PostgreSQL."), share(bob, "We use MySQL.")
    alice.run("team")
    for member, other in ((alice, "bob"), (bob, "alice")):
        (conflict,) = member.json("conflicts")["conflicts"]
        assert [fact.get("author") for fact in conflict["facts"]] == [None, other]
    bob.run("resolve", conflict["fact_ids"][1])
    bob.run("team"), alice.run("team")
    assert alice.json("conflicts")["conflicts"] == bob.json("conflicts")["conflicts"] == []


def test_no_talk_quote_or_preference_is_anywhere_in_the_database(team):
    alice = team.join("alice")
    alice.configure(BY_RULE)
    talk = alice.transcript(branch="feature/zebra")
    talk.say("Honestly, we use Postgres. My aunt Ottilie is visiting.").reply("Noted, wombat.")
    talk.say("I prefer tabs.").say("Never touch the payroll tables.").run("make narwhal", "ok")
    alice.run("ingest")
    alice.run("private", next(f["id"] for f in alice.facts() if "payroll" in f["text"]))
    alice.run("team")
    ((_, sentence),) = team.rows()
    assert "Postgre" in sentence
    team.connect().execute("CHECKPOINT")
    ((oid,),) = run(team.connect(), "SELECT oid FROM pg_database WHERE datname = %s", team.database)
    data = team.server.folder / "data"
    files = [*(data / "base" / str(oid)).iterdir(), team.server.folder / "log"]
    stored = b"".join(path.read_bytes() for path in files)
    assert sentence.encode() in stored
    words = ["Honestly", "Ottilie", "wombat", "prefer tabs", "payroll", "narwhal", "zebra"]
    assert [word for word in [*words, talk.id, str(alice.home)] if word.encode() in stored] == []


REFUSED = [
    f"INSERT INTO {FACTS} (origin, author, id, device, fact) VALUES ('{SHOP}','alice','x','','1')",
    f"INSERT INTO {FACTS} (origin, id, device, fact) VALUES ('{BLOG}', 'x', '', '1')",
    f"""INSERT INTO {FACTS} (origin, author, id, device, fact)
        SELECT origin, author, id, '', '1' FROM {FACTS}
        ON CONFLICT (origin, author, id) DO UPDATE SET fact = '1'""",
    f"UPDATE {FACTS} SET author = 'alice'",
    f"UPDATE {FACTS} SET origin = '{BLOG}'",
    f"UPDATE {FACTS} SET shared_at = '2001-01-01'",
    f"TRUNCATE {FACTS}",
    f"ALTER TABLE {FACTS} DISABLE ROW LEVEL SECURITY",
    f"SET LOCAL row_security = off; SELECT * FROM {FACTS}",
    f"INSERT INTO claude_memory_team.members VALUES ('bob', '{BLOG}')",
    "DELETE FROM claude_memory_team.members",
    "UPDATE claude_memory_team.projects SET revision = 0",
    "INSERT INTO claude_memory_team.migrations VALUES (9)",
    "SET ROLE alice",
]


def test_with_plain_sql_a_member_neither_writes_as_another_nor_reads_another_project(team):
    for name, origin in (("alice", SHOP), ("bob", SHOP), ("carol", BLOG)):
        postgres_team.put_facts(team.connect(name), origin, "d", {"1": row(name, name).fact})
    before, bob = team.rows(), team.connect("bob")
    for statement in REFUSED:
        with pytest.raises(PostgresError, match=r"permission denied|row-level security|be owner"):
            run(bob, statement)
    assert team.owner.attempt("team", "add", team.url("bob"), "bob", BLOG).returncode == 1
    assert team.owner.attempt("team", "remove", team.url("bob"), "alice").returncode == 1
    assert run(bob, f"UPDATE {FACTS} SET fact = '1' WHERE author != 'bob' RETURNING id") == []
    assert run(bob, f"DELETE FROM {FACTS} WHERE author != 'bob' RETURNING id") == []
    assert team.rows() == before
    for table in ("facts", "projects", "members"):
        assert run(bob, f"SELECT DISTINCT origin FROM claude_memory_team.{table}") == [(SHOP,)]


def test_the_server_limits_a_members_facts_in_number_and_size(team):
    bob = team.connect("bob")
    postgres_team.put_facts(bob, SHOP, "d", dict.fromkeys(map(str, range(1000)), "1"))
    with pytest.raises(PostgresError, match="at most 1000"):
        postgres_team.put_facts(bob, SHOP, "d", {"more": "1"})
    with pytest.raises(PostgresError, match="check constraint"):
        postgres_team.put_facts(bob, SHOP, "d", {"1": json.dumps("x" * 20_000)})


def test_a_notification_says_nothing_and_stops_for_a_removed_member(team):
    alice, bob, carol = map(team.connect, ("alice", "bob", "carol"))
    for db in (bob, carol):
        postgres_team.listen(db, [project.channel for project in postgres_team.own_projects(db)])

    def payloads(db):
        run(db, "SELECT 1")  # The server sends what is pending before it answers the next.
        run(db, "SELECT 1")
        return [note.payload for note in db.notifies(timeout=0)]

    postgres_team.put_facts(alice, SHOP, "d", {"1": "1"})
    assert (wait_for(lambda: payloads(bob)), payloads(carol)) == ([""], [])
    team.manage("remove", "bob")
    assert wait_for(lambda: payloads(bob)) == [""]
    postgres_team.put_facts(alice, SHOP, "d", {"2": "1"})
    assert payloads(bob) == []


def test_a_removed_member_loses_the_teams_facts_and_the_team_theirs(team):
    alice, bob = team.join("alice"), team.join("bob")
    alice.serve(), bob.serve()
    share(alice, "We use Redis."), share(bob, "We use Celery.")
    wait_for(lambda: heard(alice) and heard(bob))
    assert team.manage("remove", "bob") == {"alice": [SHOP], "carol": [BLOG]}
    wait_for(lambda: heard(alice) == heard(bob) == [], 10)
    wait_for(lambda: "in none of the team's projects" in "".join(bob.status()["problems"]))
    assert [fact["object"] for fact in bob.facts()] == ["Celery"]
    assert run(team.connect("bob"), f"SELECT * FROM {FACTS}") == []
    with pytest.raises(PostgresError, match="row-level security"):
        postgres_team.put_facts(team.connect("bob"), SHOP, "d", {"1": "1"})
    share(alice, "We use Docker.")
    wait_for(lambda: len(team.rows()) == 2)
    team.manage("add", "bob", bob.project())
    bob.run("team")
    assert len(heard(bob)) == 2
    assert len(team.rows()) == 3


def test_leaving_takes_back_only_what_that_machine_shared(team):
    laptop, desktop, bob = team.join("alice"), team.join("alice", "desktop"), team.join("bob")
    share(bob, "We use Celery."), share(laptop, "We use Redis."), share(desktop, "We use Docker.")
    laptop.run("team")
    assert len(team.rows()) == 3
    laptop.run("team", "leave")
    assert heard(laptop) == []
    assert not (laptop.data / "team.json").exists()
    assert team.rows() == [("alice", "We use Docker."), ("bob", "We use Celery.")]


def test_a_machine_that_syncs_takes_back_what_the_other_shared_and_gets_no_teammates_facts(team):
    laptop, desktop, bob = team.join("alice"), team.machine("desktop"), team.join("bob")
    key = laptop.json("sync", "setup", team.owner.home / "remote")["key"]
    desktop.run("sync", "setup", team.owner.home / "remote", stdin=key)
    share(bob, "We use Celery.")
    id = share(laptop, "We use Redis.")
    laptop.run("sync"), desktop.run("sync")
    assert [fact["object"] for fact in desktop.facts()] == ["Redis"]
    desktop.run("team", "join", team.url("alice"))
    assert heard(desktop) == [("bob", "We use Celery.")]
    assert len(team.rows()) == 2
    desktop.run("unshare", id)
    assert team.rows() == [("bob", "We use Celery.")]
    desktop.run("sync"), laptop.run("sync"), laptop.run("team")
    assert team.rows() == [("bob", "We use Celery.")]


def test_a_server_that_takes_no_writes_still_delivers_and_catches_up(team):
    alice, bob = team.join("alice"), team.join("bob")
    share(bob, "We use Celery.")
    superuser, setting = team.connect(), "default_transaction_read_only"
    superuser.execute(f"ALTER DATABASE {team.database} SET {setting} = on")
    share(alice, "We use Redis.")
    assert heard(alice) == [("bob", "We use Celery.")]
    assert "read-only" in alice.status()["problems"][0]
    superuser.execute(f"ALTER DATABASE {team.database} RESET {setting}")
    assert alice.json("team")["problems"] == []
    assert len(team.rows()) == 2


def test_an_owner_who_is_a_member_gets_only_their_own_projects(team):
    team.manage("add", "lead", BLOG)
    share(team.join("alice"), "We use Redis.")
    assert heard(team.join("lead")) == []


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_of_the_server_mid_stream_stops_no_work_and_loses_nothing(team, mode):
    alice, bob = team.join("alice"), team.join("bob")
    alice.configure(BY_RULE)
    alice.serve(), bob.serve()
    talk, said = alice.transcript(days_ago=0), rules(30)
    gone = alice.json("remember", "We use Redis.")["fact"]["id"]
    wait_for(lambda: heard(bob))
    for rule in said[:15]:
        talk.say(rule)
    team.server.stop(mode)
    try:
        for rule in said[15:]:
            talk.say(rule)
        alice.run("forget", gone)
        wait_for(lambda: len(alice.facts("active")) == 30)
        wait_for(lambda: "the team is waiting for" in "".join(alice.status()["problems"]))
        assert "We use Redis." in bob.run("context")
    finally:
        team.server.start()
    expected = sorted(("alice", rule) for rule in said)
    wait_for(lambda: heard(bob) == team.rows() == expected)
    wait_for(lambda: alice.status()["problems"] == bob.status()["problems"] == [])


@contextmanager
def acting_as(member):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in member.env.items():
            patch.setenv(name, value)
        yield


def test_sigkill_at_any_point_loses_and_doubles_nothing(team):
    alice, bob = team.join("alice"), team.join("bob")
    share(alice, "We use Redis."), share(bob, "We use Celery.")
    for member in (alice, bob):
        member.run("team")
        member.configure(BY_RULE)
        member.run("forget", *(f["id"] for f in member.facts() if "author" not in f))
    for rule in rules(3):
        alice.run("remember", rule)
    bob.run("remember", "We use Docker.")
    for member in (alice, bob, alice):
        with acting_as(member):
            statement = 30
            while run_until_killed(statement, "team"):
                statement += 12
        assert statement > 30
    assert heard(bob) == [("alice", rule) for rule in rules(3)]
    assert heard(alice) == [("bob", "We use Docker.")]
    assert len(team.rows()) == 4
    assert {len(fact["receipts"]) for fact in alice.facts() + bob.facts()} == {1}


@pytest.mark.anyio
async def test_polling_finds_what_no_notification_told_and_a_silent_server_is_given_up(
    team, monkeypatch
):
    monkeypatch.setattr(team_server, "POLL_SECONDS", 0.1)
    async with team_server.connected(team.url("bob"), None) as server:
        await server.refresh()
        team.manage("add", "bob", BLOG)
        with anyio.fail_after(10):
            await server.changed()
        await server.refresh()
        assert sorted(server.rows) == [BLOG, SHOP]
        monkeypatch.setattr(team_server, "TIMEOUT_SECONDS", 0.1)
        with pytest.raises(PostgresError, match="did not answer"):
            await server.ask(run, "SELECT pg_sleep(600)")


def test_a_password_is_in_one_private_file_and_nowhere_else(team):
    password, rules_file = "correct hörse 'battery'", team.server.folder / "data" / "pg_hba.conf"
    rules_file.write_text(f"local all dora scram-sha-256\n{rules_file.read_text()}")
    team.connect().execute(f"ALTER DATABASE {team.database} SET log_statement = 'all'")
    team.connect().execute("SELECT pg_reload_conf()")
    shown = str(team.manage("add", "dora", SHOP, stdin=f"{password}\r\n"))
    dora = team.machine("dora")
    assert postgres.needs_password(team.url("dora"))
    assert not postgres.needs_password(team.url("bob"))
    dora.env["PGPASSWORD"] = "wrong"
    assert "authentication failed" in dora.attempt("team", "join", team.url("dora")).stderr
    dora.env["PGPASSWORD"] = password
    shown += dora.run("team", "join", team.url("dora"))
    del dora.env["PGPASSWORD"]
    dora.serve()
    share(dora, "We use Redis.")
    wait_for(team.rows)
    for command in (["team"], ["status", "--json"], ["doctor"], ["export"], ["backup"]):
        done = dora.attempt(*command)
        shown += done.stdout + done.stderr
    assert "battery" not in shown + (team.server.folder / "log").read_text()
    files = (path for path in dora.data.rglob("*") if path.is_file())
    (holder,) = [path for path in files if b"battery" in path.read_bytes()]
    assert (holder.name, holder.stat().st_mode & 0o777) == ("team.json", 0o600)


def test_mistakes_are_named(team, postgres_url):
    def refusal(*args):
        done = team.owner.attempt("team", *args)
        assert done.returncode
        return " ".join(done.stderr.split())

    assert "this database has no team" in refusal("join", postgres_url)
    assert "in none of the team's projects" in refusal("join", team.url())
    assert "a name is letters" in refusal("add", team.url(), 'x"; DROP', SHOP)
    assert "neither a git URL nor a checkout" in refusal("add", team.url(), "alice", ".")
    assert "zed is no member" in refusal("remove", team.url(), "zed")
    assert f"not in {BLOG}" in refusal("remove", team.url(), "alice", BLOG)
    team.owner.configure('[team]\nshare = ["git.example/acme/shoop"]')
    assert "team.share names git.example/acme/shoop" in refusal("join", team.url("alice"))
    assert "run `team leave` first" in refusal("join", team.url("bob"))
    assert len(team.manage("init")) == 3
