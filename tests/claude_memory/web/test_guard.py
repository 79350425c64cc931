"""Who may ask. Each test starts a service, so each takes in a whole kind of request."""

import json

from claude_memory.web.api import OPERATIONS

FILES = [("GET", "/"), ("GET", "/static/main.js"), ("GET", "/static/agents.js")]
DATA = [("GET", "/api/events"), ("POST", "/api/web.choices"), ("POST", "/mcp"), ("GET", "/mcp")]


def statuses(site, routes, headers=None, query=""):
    return {site.request(method, path + query, headers).status for method, path in routes}


def test_only_the_bare_health_check_is_open_to_all(site, product):
    health = site.request("GET", "/health")
    assert health.status == 200
    assert json.loads(health.text) == {"status": "ok"}

    everything = [*FILES, *DATA, ("GET", "/nothing"), ("GET", "/health/")]
    for wrong in ("", "Bearer", "Bearer é", f"Bearer {site.token}x", f"Basic {site.token}"):
        assert statuses(site, everything, {"Authorization": wrong}) == {401}
    assert statuses(site, everything, query="?token=wrong") == {401}
    assert statuses(site, DATA, query=f"?token={site.token}") == {401}
    assert statuses(site, FILES, site.bearer) == {200}

    # Browsers send a cookie to every port of a host.
    cookie = site.request("GET", f"/?token={site.token}").getheader("Set-Cookie")
    assert "HttpOnly" in cookie
    assert site.token not in cookie
    jar = {"Cookie": cookie.partition(";")[0]}
    assert statuses(site, FILES, jar) == {200}
    assert statuses(site, DATA, jar) == {401}
    as_bearer = {"Authorization": f"Bearer {jar['Cookie'].partition('=')[2]}"}
    assert statuses(site, DATA, as_bearer) == {401}

    assert (product.data / "http-token").stat().st_mode & 0o777 == 0o600
    log = product.run("logs", "--json")
    assert "http.listening" in log
    assert site.token not in log


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(site):
    everything = [*FILES, *DATA, ("GET", "/health"), ("OPTIONS", "/api/web.choices")]
    for host in (
        "evil.example",
        f"localhost.evil.example:{site.port}",
        "localhost@evil.example",
        "",
    ):
        assert statuses(site, everything, site.bearer | {"Host": host}) == {421}
    for origin in ("http://evil.example", "null", "http://localhost:1", f"{site.origin}.example"):
        assert statuses(site, everything, site.bearer | {"Origin": origin}) == {403}

    tunnelled = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    for own in ({"Origin": site.origin}, tunnelled):
        page = site.request("GET", "/", site.bearer | own)
        assert page.status == 200
        assert "default-src 'none'; script-src 'self';" in page.getheader("Content-Security-Policy")
        assert not [name for name in page.headers if name.lower().startswith("access-control")]


def test_requests_are_bounded_and_checked(site):
    for name in OPERATIONS:
        assert site.request("GET", f"/api/{name}", site.bearer).status == 405
        assert "is not an argument here" in site.attempt(name, unheard_of=1).text
    for name in ("capture.ingest", "web.open_port", "service.give_way"):
        assert site.attempt(name).status == 404
    for path in ("/static/../app.py", "/static/%2e%2e/app.py", "/static/"):
        assert site.request("GET", path, site.bearer).status == 404

    too_long = site.bearer | {"Content-Length": str(2**20 + 1)}
    assert statuses(site, [("POST", "/mcp"), ("POST", "/api/web.choices")], too_long) == {413}

    for body, cause in {
        b"\xff": "not JSON",
        b"[]": "must be objects",
        b'{"arguments": 3}': "must be objects",
        b'{"project": 3}': "project must be",
        b'{"project": "/no/such/folder"}': "no known project",
        b'{"arguments": {"offset": -1}}': "offset must be",
    }.items():
        response = site.request("POST", "/api/web.fact_list", site.bearer, body)
        assert response.status == 400
        assert cause in json.loads(response.text)["error"]
