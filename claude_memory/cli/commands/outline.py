"""The `outline` command."""

from typing import Annotated

import typer

from claude_memory.cli.invoke import call, caller_here
from claude_memory.cli.options import AsJson, ProjectFolder, examples
from claude_memory.cli.output import aside, emit, plural, say, say_unbroken, short_id
from claude_memory.contracts.outline import OUTLINE, OutlineResult

commands = typer.Typer()


@commands.command(epilog=examples("outline cart.py --symbol Cart.total", "outline --find total"))
def outline(
    path: Annotated[str | None, typer.Argument(help="A source file of the project.")] = None,
    symbol: Annotated[str | None, typer.Option(help="Print this symbol's source.")] = None,
    find: Annotated[str | None, typer.Option(help="Search the project's symbols by name.")] = None,
    project: ProjectFolder = None,
    as_json: AsJson = False,
) -> None:
    """List a file's symbols, with the facts and commits that name them."""
    emit(call(OUTLINE, caller_here(project), path=path, symbol=symbol, find=find), as_json, _show)


def _show(result: OutlineResult) -> None:
    for symbol in result["symbols"]:
        place = f"{symbol['path']}:{symbol['line']}-{symbol['end_line']}"
        say_unbroken(
            f"{place}  {symbol['kind']} {symbol['name']}  {plural(symbol['tokens'], 'token')}"
        )
        for label, mentions in (("fact", symbol.get("facts")), ("commit", symbol.get("commits"))):
            for mention in mentions or ():
                say(f"    {label} {short_id(mention['id'])}  {mention['text']}")
        if "text" in symbol:
            say_unbroken(symbol["text"])
    if not result["symbols"]:
        say("No symbols were found.")
    if "note" in result:
        aside(result["note"])
