"""Whose fault a failed call is: the account's, the moment's or the request's."""

import json
import stat
import sys

import pytest

from claude_memory.files.api_keys import keys_file, save_key
from claude_memory.pipeline.llm.backend import (
    BusyError,
    DeclinedError,
    LlmRequest,
    RefusedError,
    UnusableError,
    api_key,
)
from claude_memory.pipeline.llm.claude_backend import ClaudeBackend
from claude_memory.pipeline.llm.http_backends import AnthropicBackend, OpenAiBackend
from claude_memory.settings import ModelSettings
from tests.support.scripted_server import Raw

pytestmark = pytest.mark.anyio

REQUEST = LlmRequest("Read this.", {"type": "object"}, "some talk")
SPEND_LIMIT = {"error": {"message": "You have reached your specified workspace API usage limits."}}
FLAGGED = {"error": {"code": 403, "metadata": {"flagged_input": "credit balance is too low"}}}


@pytest.mark.parametrize(
    ("backend", "response", "kind", "cause"),
    [
        (AnthropicBackend, Raw(400, SPEND_LIMIT), RefusedError, "spend limit"),
        (AnthropicBackend, Raw(200, {"stop_reason": "refusal"}), DeclinedError, "declined"),
        (
            AnthropicBackend,
            Raw(200, {"stop_reason": "schema_enforcement_failed"}),
            UnusableError,
            "schema",
        ),
        (OpenAiBackend, Raw(200, {"choices": [{"error": {"code": 502}}]}), BusyError, "502"),
        (OpenAiBackend, Raw(200, {"choices": [{"error": {"code": "server"}}]}), BusyError, "502"),
        (OpenAiBackend, Raw(403, FLAGGED), DeclinedError, "moderation"),
        (OpenAiBackend, Raw(403, {}), RefusedError, "check the key"),
        (OpenAiBackend, Raw(402, {}, (("Retry-After", "5"),)), BusyError, "other requests"),
        (OpenAiBackend, Raw(402, {}), RefusedError, "no credit"),
        (
            OpenAiBackend,
            Raw(200, {"choices": [{"message": {"content": None, "refusal": "No."}}]}),
            DeclinedError,
            "declined",
        ),
    ],
)
async def test_a_servers_failure_is_put_down_to_its_cause(server, backend, response, kind, cause):
    server.otherwise = response
    with pytest.raises(kind, match=cause):
        await backend(ModelSettings(base_url=server.url, name="scripted")).ask(REQUEST)


def stand_in_claude(home, result):
    """The `claude` back end on a program that notes its environment and prints `result`."""
    program = home / "claude"
    program.write_text(
        f"#!{sys.executable} -IS\nimport json, os\n"
        f"json.dump(dict(os.environ), open({str(home / 'env.json')!r}, 'w'))\n"
        f"print({json.dumps(result)!r})"
    )
    program.chmod(0o755)
    return ClaudeBackend(ModelSettings(command=str(program)))


@pytest.mark.parametrize(
    ("said", "status", "kind", "cause"),
    [
        ("Credit balance is too low", 400, RefusedError, "no credit"),
        ("OAuth session expired and could not be refreshed", None, RefusedError, "/login"),
        ("You've hit your weekly limit", 429, BusyError, "usage limit"),
    ],
)
async def test_claude_codes_failure_is_put_down_to_its_cause(home, said, status, kind, cause):
    backend = stand_in_claude(home, {"is_error": True, "result": said, "api_error_status": status})
    with pytest.raises(kind, match=cause):
        await backend.ask(REQUEST)


async def test_claude_code_keeps_the_chosen_cloud_login_and_no_other(home, monkeypatch):
    kept = {"CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE", "ANTHROPIC_CUSTOM_HEADERS"}
    for name in (*kept, "GOOGLE_APPLICATION_CREDENTIALS"):
        monkeypatch.setenv(name, "from the shell")
    await stand_in_claude(home, {"result": "{}"}).ask(REQUEST)

    variables = json.loads((home / "env.json").read_text())
    assert {name for name, value in variables.items() if value == "from the shell"} == kept


@pytest.fixture
def saved_key(monkeypatch):
    monkeypatch.setenv("MY_KEY", "named-key\n")
    assert save_key("MY_KEY")
    monkeypatch.delenv("MY_KEY")


def test_a_saved_key_outlasts_its_variable(saved_key):
    assert api_key(ModelSettings(api_key_env="MY_KEY")) == "named-key"


def test_only_the_owner_can_read_a_saved_key(saved_key):
    assert stat.S_IMODE(keys_file().stat().st_mode) == 0o600


def test_a_saved_key_is_not_used_for_another_variable(saved_key):
    with pytest.raises(RefusedError, match="is not set"):
        api_key(ModelSettings(api_key_env="OTHER_KEY"))


def test_a_damaged_key_file_is_named(saved_key):
    keys_file().write_text("[")
    with pytest.raises(RefusedError, match=r"api-keys\.json is damaged"):
        api_key(ModelSettings(api_key_env="MY_KEY"))
