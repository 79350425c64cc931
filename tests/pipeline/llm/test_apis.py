"""The requests of the `openai` and `anthropic` back ends."""

import pytest

from tests.support.model_server import TOKENS_A_CALL, ModelServer
from tests.support.scripted_server import Raw

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def sessions(product, monkeypatch):
    product.transcript("blog").say("one turn")
    product.transcript().say("another turn")
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "unnamed-key")
    monkeypatch.setenv("MY_KEY", "named-key\n")


@pytest.mark.parametrize(
    ("backend", "route", "header", "value", "field"),
    [
        ("openai", "/v1/chat/completions", "authorization", "Bearer named-key", "response_format"),
        ("anthropic", "/v1/messages", "x-api-key", "named-key", "output_config"),
    ],
)
@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "route"])
async def test_a_request(product, server, ops, backend, route, header, value, field, ending):
    url = server.url.removesuffix("/v1") + (route if ending == "route" else ending)
    product.configure(server.config(backend=backend, base_url=url, api_key_env="MY_KEY"))
    assert (await ops.distill())["tokens"] == 2 * TOKENS_A_CALL

    request = server.requests[0]
    assert (request.path, request.headers[header]) == (route, value)
    assert request.body["model"] == "scripted"
    assert "json_schema" in str(request.body[field])


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
async def test_no_key_is_sent_unless_it_is_named(product, server, ops, backend):
    product.configure(server.config(backend=backend))
    await ops.distill()
    assert "key" not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"api_key_env": "sk-the-key-itself"}, "api_key_env names is not set"),
        ({"base_url": ""}, "model.base_url must be"),
        ({"base_url": "127.0.0.1:11434"}, "model.base_url must be"),
        ({"base_url": "http://127.0.0.1:port"}, "model.base_url must be"),
    ],
)
async def test_wrong_settings_pause_until_they_change(product, server, ops, settings, hint):
    product.configure(server.config(**settings))
    problem = (await ops.distill())["problem"]
    assert hint in problem
    assert "sk-the" not in problem
    assert hint in (await ops.status())["problem"]
    assert not server.requests

    product.configure(server.config())
    assert (await ops.status())["problem"] is None


@pytest.mark.parametrize(
    ("backend", "field"), [("openai", "response_format"), ("anthropic", "output_config")]
)
async def test_a_server_without_structured_output(product, server, ops, backend, field):
    product.configure(server.config(backend=backend))
    server.otherwise = lambda request: Raw(400) if field in request.body else {}

    assert (await ops.distill())["turns"] == 2
    assert [field in request.body for request in server.requests] == [True, False, False]


async def test_a_model_that_takes_only_the_newer_limit_keeps_its_schema(server, ops):
    refusal = Raw(400, {"error": {"message": "Use 'max_completion_tokens' instead."}})
    server.otherwise = lambda request: refusal if "max_tokens" in request.body else {}

    assert (await ops.distill())["turns"] == 2
    assert {"max_completion_tokens", "response_format"} < server.requests[-1].body.keys()


async def test_a_local_server_is_not_reached_through_a_proxy(server, ops, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        await ops.distill()
    assert (len(proxy.requests), len(server.requests)) == (0, 2)
