"""The `hook` process: it always ends by itself, with status 0."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support.in_process import ingest
from tests.support.product import wait_for


def event(product, name="SessionStart", **fields):
    return json.dumps({"hook_event_name": name, "cwd": str(product.project()), **fields})


@pytest.mark.parametrize("stdin", ["", "{", "[]", "null", "\0", '{"hook_event_name": "New"}'])
def test_bad_input_and_unknown_arguments_are_met_with_silence(product, stdin):
    assert product.run("hook", "--what", "--agent", stdin=stdin) == ""


def test_the_hook_exits_though_its_input_never_comes(product):
    assert product.start("hook", stdin=subprocess.PIPE).wait(10) == 0


def test_with_no_service_the_hook_ingests_and_briefs_though_input_stays_open(product):
    product.transcript().say("We use PostgreSQL.")

    def briefs():  # On a busy machine its second can run out first.
        hook = product.start("hook", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        hook.stdin.write(event(product).encode())
        hook.stdin.flush()
        return b"PostgreSQL" in hook.stdout.read() and hook.wait() == 0

    assert wait_for(briefs)


def test_the_hook_imports_next_to_nothing():
    code = """import sys
before = {*sys.modules}
import claude_memory.client.hook
print(*{*sys.modules} - before)"""
    added = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in added if not name.startswith("claude_memory")} <= {"_socket", "select"}


def test_the_service_briefs_and_its_failure_is_mentioned_once(product):
    ingest(product.transcript().say("We use PostgreSQL.").path)
    service = product.serve()

    def hook():
        return json.loads(product.run("hook", stdin=event(product)) or "{}")

    product.transcript().say("We deploy on Heroku.")
    for failure in (signal.SIGSTOP, signal.SIGKILL):
        wait_for(lambda: "Heroku" in str(hook()) and not list(product.data.glob("mentioned-*")))
        service.send_signal(failure)
        try:
            assert "doctor" in hook()["systemMessage"]
            assert "systemMessage" not in hook()
        finally:
            service.send_signal(signal.SIGCONT)
