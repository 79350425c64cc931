"""A folder that blocks, or is denied, costs no other project and is never taken for absent."""

import fcntl
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from claude_memory.files import folder_access
from claude_memory.watchers import database as reader
from tests.support import in_process
from tests.support.product import wait_for
from tests.watchers.support import open_opencode, put_rows, source_named

needs_leases = pytest.mark.skipif(sys.platform != "linux", reason="file leases are Linux's")


@contextmanager
def blocked(path):
    """While the lease is held, whoever opens the file waits."""
    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with path.open("r+") as file:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield
    signal.signal(signal.SIGIO, before)


def repository(product, name):
    folder = product.project(name)
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def access_problems(product):
    return [problem for problem in product.status()["problems"] if "no access to" in problem]


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(folder_access, "TIMEOUT_SECONDS", 0.5)


@needs_leases
def test_a_blocked_folder_waits_alone_and_is_captured_once_it_opens(product):
    held = repository(product, "held")
    product.transcript(held).say("In the held one.")
    product.transcript().say("In the shop.")
    with blocked(held / ".git/config"):
        product.serve()
        assert str(held) in wait_for(lambda: access_problems(product))[0]
        assert product.typed() == ["In the shop."]
    wait_for(lambda: product.typed() == ["In the held one.", "In the shop."])
    assert access_problems(product) == []


@needs_leases
def test_a_blocked_transcript_holds_up_no_other(product, short_timeout):
    held = product.transcript("held").say("In the held one.")
    product.transcript().say("In the shop.")
    with blocked(held.path):
        (problem,) = in_process.operate("capture.ingest")["problems"]
    assert str(held.path) in problem
    assert in_process.typed() == ["In the shop."]


@needs_leases
def test_the_service_stops_while_a_folder_blocks(product):
    held = repository(product, "held")
    product.transcript(held).say("In the held one.")
    with blocked(held / ".git/config"):
        assert product.stop(product.serve()) == 0


@needs_leases
def test_a_known_folder_is_still_captured_while_it_blocks(product, short_timeout):
    held = repository(product, "held")
    talk = product.transcript(held).say("Before.")
    in_process.ingest(talk.path)
    with blocked(held / ".git/config"):
        in_process.ingest(talk.say("During.").path)
    assert in_process.typed() == ["Before.", "During."]


@needs_leases
def test_the_brief_does_without_an_instruction_file_that_blocks(product, short_timeout):
    shop = product.project()
    in_process.operate("corrections.remember", shop, text="Always use pnpm.")
    (shop / "CLAUDE.md").write_text("Be brief.")
    with blocked(shop / "CLAUDE.md"):
        assert "pnpm" in in_process.operate("brief.context", shop)["text"]


@needs_leases
def test_a_blocked_snapshot_holds_up_no_other(product, short_timeout):
    from claude_memory.instructions.targets import SHARED_FILES

    held, shop = product.project("held"), product.project()
    for folder in (held, shop):
        in_process.operate("corrections.remember", folder, text="Always use pnpm.")
        in_process.operate("publish.publish", folder)
    (fact,) = in_process.facts(where=shop)
    with blocked(held / SHARED_FILES["claude"]):
        in_process.operate("corrections.forget", shop, id=fact["id"])
    assert "pnpm" not in (shop / SHARED_FILES["claude"]).read_text()


@pytest.mark.parametrize("denied", [".", ".git", ".git/config"])
def test_a_denied_folder_is_not_remembered_as_a_project_of_its_own(product, denied):
    root = repository(product, "shop2")
    (root / "src").mkdir()
    product.transcript(root / "src").say("Hello.")
    (root / denied).chmod(0)
    refused = product.bound_by_permissions().attempt("ingest")
    (root / denied).chmod(0o700)
    assert "no access to" in refused.stdout + refused.stderr
    product.run("ingest")
    assert [p["root"] for p in in_process.operate("projects.listing")["projects"]] == [str(root)]


def test_on_macos_the_error_names_the_setting(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "Full Disk Access" in str(folder_access.FolderAccessError("/x", "it is blocked"))


@needs_leases
def test_a_blocked_project_holds_up_only_its_own_part_of_a_shared_database(
    product, short_timeout, monkeypatch
):
    monkeypatch.setattr(reader, "STRETCH", 1)
    held = repository(product, "held")
    with closing(open_opencode(source_named("opencode").root / "opencode.db")) as database:
        for n, folder in enumerate([held, product.project()]):
            row = {"id": folder.name, "time_created": 1_700_000_000_000 + n, "time_updated": 1}
            own = row | {"session_id": folder.name}
            part = {"message_id": folder.name, "data": {"type": "text", "text": folder.name}}
            session = row | {"table": "session", "directory": str(folder)}
            message = own | {"table": "message", "data": {"role": "user"}}
            put_rows(database, [session, message, own | part | {"table": "part"}])
    with blocked(held / ".git/config"):
        in_process.operate("capture.ingest")
        assert in_process.typed() == ["shop"]
    wait_for(lambda: not in_process.operate("capture.ingest")["problems"])
    assert in_process.typed() == ["held", "shop"]
