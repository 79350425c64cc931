"""The least of an MCP client, over `serve-mcp`."""

import json
from itertools import count
from subprocess import PIPE


class Bridge:
    def __init__(self, product, project=None, *options):
        self.process = product.start("serve-mcp", *options, cwd=project, stdin=PIPE, stdout=PIPE)
        self._ids = count(1)

    def greet(self, version="2025-11-25", **capabilities):
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": version, "capabilities": capabilities, "clientInfo": client}
        return self.request("initialize", hello)

    def tell(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, line):
        self.tell(line)
        return json.loads(self.process.stdout.readline())

    def request(self, method, params):
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return self.send(json.dumps(message).encode())

    def call(self, tool, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})["result"]
        assert not result["isError"], result
        return json.loads(result["content"][0]["text"])
