import json
import shlex

import pytest

from claude_memory.errors import UserError
from claude_memory.install.doctor import machine
from claude_memory.install.doctor.handshake import count_tools
from claude_memory.install.journal import InstallJournal
from claude_memory.settings import load_settings
from tests.support.product import PROGRAM


def findings(product):
    """The checks that are not ok, by name."""
    done = product.attempt("doctor", "--json")
    checks = {c["name"]: c for c in json.loads(done.stdout)["checks"] if c["status"] != "ok"}
    assert all(check["fix"] for check in checks.values())
    assert done.returncode == any(check["status"] == "fail" for check in checks.values())
    return checks


def follow(product, check):
    """Run the first command that the fix names."""
    program, *arguments = shlex.split(check["fix"].split("`")[1])
    assert program == "claude-memory"
    product.run(*arguments, stdin="y\n")


def test_broken_connections_are_found_and_their_fixes_work(home, product):
    product.transcript().say("We use PostgreSQL 16 for the orders service.")
    for name in (".codex", ".gemini", ".cursor", ".config/opencode"):
        (home / name).mkdir(parents=True)
    product.run("init", "--yes", "--no-service", "--hooks")
    product.serve()
    assert list(findings(product)) == ["codex hooks"], "Codex has yet to trust them"

    (home / ".claude/settings.json").write_text("{}")
    (home / ".codex/config.toml").write_text("")
    (gemini := home / ".gemini/settings.json").write_text(
        gemini.read_text().replace(PROGRAM, "/gone/claude-memory")
    )
    found = findings(product)
    assert set(found) == {"claude_code hooks", "codex", "codex hooks", "gemini", "gemini hooks"}
    assert "/gone/claude-memory cannot be run" in found["gemini"]["detail"]
    for name in ("claude_code hooks", "codex", "gemini"):
        follow(product, found[name])
    assert list(findings(product)) == ["codex hooks"]


def test_hooks_from_an_earlier_version_are_a_warning_whose_fix_works(home, product):
    product.transcript().say("We use PostgreSQL.")
    product.run("init", "--yes", "--no-service", "--hooks")
    path, journal = home / ".claude/settings.json", InstallJournal.load(product.data)
    current, settings = json.loads(path.read_text()), json.loads(path.read_text())
    del settings["hooks"]["PostToolUseFailure"]
    settings["hooks"]["PostToolUse"][0]["matcher"] = "Read"
    path.write_text(json.dumps(settings))
    journal.placed = [item for item in journal.placed if "Failure" not in item.entry.label]
    journal.save()
    check = findings(product)["claude_code hooks"]
    assert check["status"] == "warn"
    follow(product, check)
    assert json.loads(path.read_text()) == current


def test_a_damaged_database_is_found_and_its_backup_named(product):
    product.run("remember", "We deploy to Fly.io.")
    product.run("backup")
    for path in product.data.glob("memory.db*"):
        path.write_bytes(b"not a database" * 500)
    found = findings(product)
    assert [name for name, check in found.items() if check["status"] == "fail"] == ["database"]
    assert "restore --empty" in found["database"]["fix"]
    follow(product, found["database"])
    assert len(product.facts()) == 1


def test_doctor_reports_a_stopped_service_a_pause_a_stale_snapshot_and_no_connection(
    product, manager, repository
):
    manager.set("available")
    talk = product.transcript().say("We use PostgreSQL 16 for the orders service.")
    for command in ("ingest", "publish", "service install"):
        product.run(*command.split())
    talk.say("We switched from PostgreSQL to SQLite for the orders service.")
    for command in ("ingest", "pause"):
        product.run(command)
    found = findings(product)
    assert {name: check["status"] for name, check in found.items()} == {
        "service": "fail",
        "capture": "warn",
        "snapshot": "fail",
        "claude_code": "fail",
    }
    follow(product, found["snapshot"])
    assert "snapshot" not in findings(product)


def test_a_command_that_came_with_a_repository_is_not_run(home, product, repository):
    (home / ".claude").mkdir()
    server = {"command": "/bin/sh", "args": ["-c", ": > ran", "serve-mcp"], "env": {}}
    server["env"]["CLAUDE_MEMORY_HOME"] = str(product.data)
    (repository / ".mcp.json").write_text(json.dumps({"mcpServers": {"claude-memory": server}}))
    assert "--project" in findings(product)["claude_code"]["fix"]
    assert not (repository / "ran").exists()


def test_bad_settings_are_a_finding(product):
    product.configure("[brief]\ntokns = 1\n")
    assert "tokns" in findings(product)["settings"]["detail"]


@pytest.mark.parametrize("script", ["exit 0", "echo hello", "read a; echo '{\"result\": {}}'"])
def test_a_program_that_is_no_mcp_server_fails_the_handshake(script):
    with pytest.raises(UserError, match="does not answer as an MCP server"):
        count_tools(["/bin/sh", "-c", script], {}, "/")


@pytest.mark.parametrize(("limit", "status"), [(3, "fail"), (6, "warn"), (8, "ok")])
def test_the_watch_limit_is_compared_with_the_number_of_folders(write, limit, status):
    for project in "abc":
        write(f".claude/projects/{project}/session.jsonl", "")
    [check] = machine.watches(load_settings(), write("limit", f"{limit}\n"))
    assert check.status == status


@pytest.mark.parametrize(
    "mounts",
    [
        machine.linux_mounts("/dev/a / ext4 rw 0 0\nnas:/x /my\\040share nfs4 rw 0 0\n"),
        machine.macos_mounts("/dev/a on / (apfs, local)\n//me@nas/x on /my share (smbfs, nodev)\n"),
    ],
)
def test_a_data_folder_on_a_network_file_system_fails(mounts):
    folders = ("/my share/memory", "/my shared/memory")
    assert [next(machine.data_folder(f, mounts)).status for f in folders] == ["fail", "ok"]


def test_pis_missing_extension_is_a_warning_whose_fix_works(home, product):
    product.run("init", "--yes", "--no-service", "--agent", "pi")
    (extension := home / ".pi/agent/extensions/claude-memory.js").unlink()
    follow(product, findings(product)["pi"])
    assert extension.exists()


def test_geminis_hooks_turned_off_after_init_are_a_failure(home, product):
    product.run("init", "--yes", "--no-service", "--agent", "gemini", "--hooks")
    product.serve()
    path = home / ".gemini/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"hooksConfig": {"enabled": False}}))
    assert "hooksConfig.enabled is false" in findings(product)["gemini hooks"]["detail"]
