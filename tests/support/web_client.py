"""The loopback port, asked over plain HTTP."""

import http.client
import json
import socket
from contextlib import closing
from urllib.parse import parse_qs, urlsplit


class Site:
    def __init__(self, address):
        self.address = address.strip()
        parts = urlsplit(self.address)
        self.port = parts.port
        self.origin = f"http://{parts.netloc}"
        (self.token,) = parse_qs(parts.query)["token"]
        self.bearer = {"Authorization": f"Bearer {self.token}"}

    def request(self, method, path, headers=None, body=None):
        """The response, with its body as `text`."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def attempt(self, name, project=None, **arguments):
        body = json.dumps({"project": project and str(project), "arguments": arguments})
        return self.request("POST", f"/api/{name}", self.bearer, body)

    def call(self, name, project=None, **arguments):
        response = self.attempt(name, project, **arguments)
        assert response.status == 200, response.text
        return json.loads(response.text)


def open_site(product):
    product.serve()
    return Site(product.run("ui", "--no-open", "--port", 0))


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
