"""`init` and `uninstall`, from the command line."""

import json
import os
import pty
import subprocess
import tomllib

import pytest

from claude_memory.cli.setup.questions import exclusions_in
from tests.support.model_server import adding
from tests.support.product import PROGRAM

FACT = "We use PostgreSQL 16 for the orders service."


def at_a_terminal(folder, *answers):
    ours, theirs = pty.openpty()
    try:
        os.write(ours, "".join(f"{answer}\n" for answer in answers).encode())
        options = {"stdin": theirs, "capture_output": True, "text": True, "timeout": 120}
        done = subprocess.run([PROGRAM, "init"], cwd=folder, **options)
    finally:
        os.close(ours)
        os.close(theirs)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_init_installs_connects_and_remembers_and_uninstall_undoes_it(home, product, manager):
    manager.set("available")
    (manager.folder / "claude").touch(0o755)
    product.transcript().say(FACT)
    shown = product.run("init", "--yes")
    assert "PostgreSQL" in shown
    assert "tokens" in shown
    assert not (product.data / "config.toml").exists(), "--yes must not turn the model on"
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["claude-memory"]
    assert [server["command"], *server["args"]] == [PROGRAM, "serve-mcp", "--agent", "claude_code"]
    assert manager.running is True
    assert list(product.project().iterdir()) == []

    manager.take_verbs()
    assert "set up already" in product.run("init")
    assert manager.take_verbs() == []

    product.run("uninstall", "--yes")
    assert manager.running is False
    assert not (home / ".claude.json").exists()
    assert not [*home.rglob("*.service"), *home.rglob("*.plist")]
    assert len(product.facts()) == 1


@pytest.mark.parametrize(("flags", "code"), [(["--dry-run"], 0), ([], 1)], ids=["dry", "no answer"])
def test_nothing_is_written_without_consent(home, product, manager, flags, code):
    manager.set("available")
    product.transcript().say(FACT)
    before = set(home.rglob("*"))
    done = product.attempt("init", *flags)
    assert done.returncode == code
    assert set(home.rglob("*")) == before
    assert manager.running is False
    assert "~/.claude/projects" in done.stdout
    assert "~/.claude.json" in done.stdout
    assert ("~/code/shop" in done.stdout) == ("--dry-run" in flags)


def put_claude(folder, result):
    """A stand-in for Claude Code, which prints this result whatever it is asked."""
    (folder / "claude").write_text(f"#!/bin/sh\ncat >/dev/null; echo '{json.dumps(result)}'\n")
    (folder / "claude").chmod(0o755)


def test_model_claude_learns_the_project_and_shows_its_brief(product, manager):
    product.transcript().say("why floats?? prices are whole cents here")
    answer = adding("prices are whole cents", "Keep prices in whole cents.")
    put_claude(manager.folder, {"structured_output": answer})
    shown = product.run("init", "--yes", "--no-service", "--model", "claude")
    assert "- Keep prices in whole cents." in shown.partition("What an agent is now told")[2]


def test_a_failed_trial_call_leaves_the_model_off(product, manager):
    put_claude(manager.folder, {"is_error": True, "result": "Not logged in"})
    done = product.attempt("init", "--yes", "--no-service", "--model", "claude")
    assert done.returncode == 1
    assert "not logged in" in done.stderr
    assert not (product.data / "config.toml").exists()


def test_a_cloud_login_that_only_the_shell_has_turns_no_model_on(product, manager):
    put_claude(manager.folder, {"structured_output": {}})
    product.env["CLAUDE_CODE_USE_BEDROCK"] = "1"
    done = product.attempt("init", "--yes", "--no-service", "--model", "claude")
    assert "CLAUDE_CODE_USE_BEDROCK is set only in this shell" in done.stderr
    assert not (product.data / "config.toml").exists()


def test_a_person_excludes_a_project_and_takes_the_offers(home, product, manager, repository):
    (home / ".codex").mkdir()
    put_claude(manager.folder, {"structured_output": adding(FACT, FACT)})
    product.configure("# mine\n")
    product.transcript().say(FACT)
    for _ in range(2):
        product.transcript("client").say("We use Oracle for the secret merger.")
    wrong, exclude, codex_hooks, block, go_ahead, model = "7", "1", "n", "y", "y", "y"
    semantic, all_projects = "n", "y"
    answers = wrong, exclude, codex_hooks, block, go_ahead, semantic, all_projects, model
    shown = at_a_terminal(repository, *answers)
    assert "1 ~/code/client (2 sessions)" in shown
    assert "No service manager answers" in shown
    assert b"merger" not in product.stored_bytes()
    config = (product.data / "config.toml").read_text()
    assert config.startswith("# mine\n")
    assert tomllib.loads(config)["capture"] == {"exclude": ["~/code/client"]}
    assert tomllib.loads(config)["search"] == {"all_projects": True}
    assert tomllib.loads(config)["model"]["backend"] == "claude"
    assert "PostgreSQL" in (repository / "AGENTS.md").read_text()
    product.run("uninstall", "--yes")
    assert not (repository / "AGENTS.md").exists()


def test_a_person_gives_codex_alone_its_hooks(home, product, write):
    write(".codex/config.toml", "")
    write(".claude/settings.json", "{}")
    assert "trust them" in at_a_terminal(product.project(), "y", "y", "n", "n")
    assert "SessionStart" in (home / ".codex/hooks.json").read_text()
    assert (home / ".claude/settings.json").read_text() == "{}"


def test_an_exclusion_in_the_environment_is_saved_for_the_service(product):
    product.configure('capture.exclude = ["/a"]  # mine\n')
    product.env["CLAUDE_MEMORY_CAPTURE_EXCLUDE"] = "/b"
    product.run("init", "--yes")
    assert (product.data / "config.toml").read_text() == 'capture.exclude = ["/a", "/b"]  # mine\n'


def test_exclusions_are_read_as_people_type_them(home):
    (home / "my clients").mkdir()
    roots = ["/a", "/b", "/c", f"{home}/d"]
    assert exclusions_in("4 1-2, ~/my clients", roots) == ["~/d", "/a", "/b", "~/my clients"]
    for mistake in ("0", "5", "2-1", "shop", "~/my clients 2"):
        with pytest.raises(ValueError, match=mistake):
            exclusions_in(mistake, roots)


def test_a_service_that_does_not_start_is_reported_and_the_rest_is_done(product, manager):
    manager.set("available", "broken")
    product.transcript().say(FACT)
    done = product.attempt("init", "--yes")
    assert done.returncode == 1
    assert "Job failed" in done.stderr
    assert "PostgreSQL" in done.stdout


def test_project_outside_a_repository_is_a_usage_error(product):
    assert product.attempt("init", "--project", "--yes").returncode == 2


def test_purge_ends_an_on_demand_service_and_deletes_only_what_is_ours(product, write):
    product.transcript().say(FACT)
    product.run("init", "--yes", "--no-service")
    service = product.serve("--on-demand")
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(product.project())}
    product.run("hook", stdin=json.dumps(start))
    product.run("backup")
    product.run("pause")
    theirs = {write(f"memory/{name}", "mine") for name in ("notes.txt", "backups/tax.db", "logs/x")}
    product.configure("not toml")
    assert "notes.txt" in product.run("uninstall", "--yes", "--purge")
    assert service.wait(30) == 0
    assert set(product.data.rglob("*")) == theirs | {
        product.data / "backups",
        product.data / "logs",
    }


def test_purge_leaves_a_service_that_a_person_started(product):
    service = product.serve()
    done = product.attempt("uninstall", "--yes", "--purge")
    assert done.returncode == 1
    assert f"pid {service.pid}" in done.stderr
    assert (product.data / "memory.db").exists()


def test_purge_removes_the_default_profiles_folders(home, product, write, monkeypatch):
    monkeypatch.delenv("CLAUDE_MEMORY_HOME")
    write(".config/claude-memory/config.toml", "")
    product.run("init", "--yes", "--agent", "codex")
    assert "CLAUDE_MEMORY_HOME" not in (home / ".codex/config.toml").read_text()
    product.run("uninstall", "--yes", "--purge")
    assert not list(home.rglob("claude-memory"))
