import json
import socket
import subprocess
import threading
from contextlib import asynccontextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import quote

import httpx2
import mcp_types as types
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

CONFORMANCE = "@modelcontextprotocol/conformance@0.1.16"
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)


@asynccontextmanager
async def connected(site, mode, header=None, roots=None):
    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    headers = site.bearer | ({"X-Memory-Project": quote(str(header))} if header else {})
    async with httpx2.AsyncClient(headers=headers, timeout=30) as http:
        transport = streamable_http_client(f"{site.origin}/mcp", http_client=http)
        offered = None if roots is None else list_roots
        async with Client(transport, mode=mode, list_roots_callback=offered) as client:
            yield client


@pytest.mark.anyio
async def test_a_client_names_its_project_by_header_or_roots(site, product, home):
    cafe, shop = product.project("café 100%"), product.project("shop")
    product.run("remember", "Invoices go out on Mondays", cwd=cafe)
    product.run("remember", "Invoices go out on Fridays", cwd=shop)
    product.run("remember", "Invoices are archived for ten years", "--global")

    async def recalled(mode, **naming):
        async with connected(site, mode, **naming) as client:
            result = await client.call_tool("memory_recall", {"query": "invoices"})
        found = json.loads(result.content[0].text)
        last_words = {fact["text"].strip(".").split()[-1] for fact in found["facts"]}
        return last_words, "X-Memory-Project" in found.get("note", "")

    for mode in ("auto", "legacy"):
        assert await recalled(mode, header=cafe) == ({"Mondays", "years"}, False)
        assert await recalled(mode, roots=[home / "gone", cafe]) == ({"Mondays", "years"}, False)
        assert await recalled(mode, header=shop, roots=[cafe]) == ({"Fridays", "years"}, False)
        assert await recalled(mode, roots=[]) == ({"years"}, True)
        assert await recalled(mode) == ({"years"}, True)


@pytest.fixture
def url_with_token(site):
    """A relay that adds the token, since the conformance suite cannot send one."""
    line_end = b" HTTP/1.1\r\n"
    with_token = line_end + f"Authorization: Bearer {site.token}\r\n".encode()

    def copy(source, target):
        with suppress(OSError):  # Either side may hang up.
            while data := source.recv(1 << 16):
                target.sendall(data.replace(line_end, with_token))
            target.shutdown(socket.SHUT_WR)

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", site.port)) as service:
                threading.Thread(target=copy, args=(service, self.request), daemon=True).start()
                copy(self.request, service)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}/mcp"
        relay.shutdown()


@pytest.mark.conformance
def test_the_conformance_suites_generic_scenarios_pass(url_with_token, home, machine_environment):
    node = subprocess.check_output(["node", "--version"], env=machine_environment, text=True)
    assert int(node[1:].partition(".")[0]) >= 22, "the conformance suite needs Node 22 or newer"
    install = ["npm", "install", "--prefix", str(home), CONFORMANCE]
    subprocess.run(install, env=machine_environment, check=True, capture_output=True)
    program = home / "node_modules" / ".bin" / "conformance"
    for scenario in SCENARIOS:
        done = subprocess.run(
            [program, "server", "--url", url_with_token, "--scenario", scenario],
            env={"HOME": str(home), "PATH": machine_environment["PATH"]},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert " 0 failed" in done.stdout
