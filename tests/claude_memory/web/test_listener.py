"""When a port is open, and what `ui` leaves behind."""

import os
import signal
import socket
import subprocess

import pytest

from claude_memory.errors import UserError
from claude_memory.service.ports import UNUSED_SECONDS, VISITORS, Ports
from tests.support.product import wait_for
from tests.support.web_client import Site, is_open


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def start_ui(product, *options):
    process = product.start("ui", "--port", 0, *options, stdout=subprocess.PIPE, text=True)
    return process, Site(process.stdout.readline())


def test_the_port_follows_the_settings_and_reports_being_in_use(product):
    port = free_port()
    product.configure(f"[http]\nport = {port}")
    product.serve()
    assert not is_open(port)

    with socket.create_server(("127.0.0.1", port)):
        refused = product.attempt("ui", "--no-open")
        assert refused.returncode == 1
        assert refused.stdout == ""
        assert f"port {port} is in use" in refused.stderr
        product.configure(f"[http]\nport = {port}\nenabled = true")
        assert f"port {port} is in use" in wait_for(lambda: product.status()["problems"])[0]
    wait_for(lambda: is_open(port))
    assert product.status()["problems"] == []

    product.configure(f"[http]\nport = {port}")
    wait_for(lambda: not is_open(port))


def test_ui_with_no_service_opens_the_browser_and_leaves_nothing_behind(product, home):
    browser = home / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {home}/opening\nmv {home}/opening {home}/opened\n')
    browser.chmod(0o700)
    product.env["BROWSER"] = str(browser)

    process, site = start_ui(product)
    service = site.call("status.status")["pid"]
    wait_for((home / "opened").exists)
    assert (home / "opened").read_text().strip() == site.address

    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert not is_open(site.port)
    with pytest.raises(ProcessLookupError):
        os.kill(service, 0)


def test_ui_follows_a_service_that_takes_over_and_closes_only_the_port(product):
    process, site = start_ui(product, "--no-open")
    service = product.serve()
    wait_for(lambda: is_open(site.port))
    assert site.call("status.status")["pid"] == service.pid

    assert product.stop(process) == 0
    assert not is_open(site.port)
    assert service.poll() is None


@pytest.fixture
def ports():
    yield (held := Ports())
    for port in held.open:
        port.socket.close()


@pytest.mark.anyio
async def test_a_port_is_on_loopback_and_lasts_as_long_as_its_last_hold(ports, home):
    port = ports.hold(home, 0, "one", 60)
    with port.socket:
        assert port.socket.getsockname()[0] == "127.0.0.1"
        assert ports.hold(home, port.number, VISITORS, 0) is port
        port.note_use()
        assert ports.release("one") == []
        port.hold(VISITORS, -UNUSED_SECONDS)
        assert ports.drop_lapsed() == [port]


@pytest.mark.anyio
async def test_the_token_lasts_until_its_file_is_deleted(ports, home):
    def token():
        ports.hold(home, 0, "test", 60)
        return ports.token

    file, first = home / "http-token", token()
    file.write_text(f"\ufeff{first}\r\n")
    file.chmod(0o644)
    assert token() == first
    assert file.stat().st_mode & 0o777 == 0o600

    file.write_text("1234")
    with pytest.raises(UserError, match="http-token must hold 32"):
        token()
    file.unlink()
    assert token() != first
