"""The `notify` command, which tries the notification URLs."""

import typer

from claude_memory.cli.options import examples
from claude_memory.cli.output import fail_if_any, say
from claude_memory.errors import UserError

commands = typer.Typer()


@commands.command(epilog=examples("notify"))
def notify() -> None:
    """Send a test notification to each of notify.urls."""
    import anyio

    from claude_memory.notify.send import Notification, send
    from claude_memory.settings import load_settings

    if not (urls := load_settings().notify.urls):
        raise UserError("no URL is set: give one to `claude-memory config set notify.urls -`")
    fail_if_any(anyio.run(send, urls, Notification("claude-memory", "This is a test.")))
    say("Sent.")
