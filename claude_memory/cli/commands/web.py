"""The `ui` command, which opens the web page."""

from typing import Annotated

import typer

from claude_memory.cli.options import examples
from claude_memory.cli.output import say

commands = typer.Typer()


@commands.command(epilog=examples("ui", "ui --no-open --port 9000"))
def ui(
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the address.")] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Not http.port. 0 takes any free one."),
    ] = None,
) -> None:
    """See and correct the memory in your browser."""
    from claude_memory.cli.ui_server import UiServer, open_browser
    from claude_memory.settings import load_settings

    load_settings()  # A service that is started for the page could not show a mistake in them.
    with UiServer(port) as server:
        say(address := server.open())
        if not no_open:
            open_browser(address)
        if server.must_stay:
            typer.echo("The page is served until you press Ctrl-C.", err=True)
            server.stay()
