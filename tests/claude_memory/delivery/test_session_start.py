import anyio
import pytest

from claude_memory.delivery.channels import PLUGIN, channel_of, record_channel
from claude_memory.delivery.session_start import POINTER, instructions_for
from claude_memory.service.context import Caller, open_memory
from tests.support.in_process import ingest


@pytest.fixture
def instructions(product):
    async def run(agent):
        async with open_memory() as memory:
            return await instructions_for(memory, Caller(folder=str(product.project())), agent)

    return lambda agent: anyio.run(run, agent)


def test_the_nearest_install_record_decides_the_briefs_channel(product):
    data, shop = product.data, str(product.project())
    assert channel_of(data, "codex", shop) is None
    record_channel(data, "codex", "hook")
    record_channel(data, "codex", "instructions", shop)
    folders = (f"{shop}/src", f"{shop}-api", None)
    channels = [channel_of(data, "codex", folder) for folder in folders]
    assert channels == ["instructions", "hook", "hook"]
    for project in (shop, None, None):
        record_channel(data, "codex", None, project)
    assert list(data.iterdir()) == []


@pytest.mark.parametrize("text", ["", "[]", '{"codex": 3}', '{"codex": {"/": "pigeon"}}'])
def test_a_damaged_install_record_is_ignored(product, text):
    product.configure("")
    (product.data / "channels.json").write_text(text)
    assert channel_of(product.data, "codex", "/") is None


def test_the_instructions_carry_the_brief_unless_a_hook_does(product, instructions):
    ingest(product.transcript().say("We use PostgreSQL.").path)
    record_channel(product.data, "gemini", "hook")
    for agent in (None, "claude-code", "claude_code", "unheard-of"):
        assert instructions(agent).count("PostgreSQL") == 1
    for agent in ("gemini", "gemini-cli-mcp-client", PLUGIN):
        assert instructions(agent) == POINTER


def test_the_instructions_fit_what_each_client_keeps(product, instructions):
    product.configure("[brief]\ntokens = 5000")
    transcript = product.transcript()
    for number in range(150):
        transcript.say(f"Never call helper_{number} from the payment handlers.")
    ingest(transcript.path)
    assert 3500 < len(instructions("claude-code")) <= 4096

    first, rest = instructions("codex-mcp-client").split("\n", 1)
    assert len(first) <= 250
    assert "memory_recall" in first
    assert "helper_149 " in first
    assert "helper_149 " not in rest


def test_a_damaged_store_does_not_fail_the_handshake(product, instructions):
    product.configure("")
    (product.data / "memory.db").write_bytes(b"damaged" * 1000)
    assert instructions("codex") == POINTER
