"""The options that narrow a search of the history."""

from typing import Annotated

import typer

Kind = Annotated[
    str | None,
    typer.Option(
        metavar="K", help="commit, pull_request, plan, todo, summary, report or instruction."
    ),
]
Role = Annotated[str | None, typer.Option(metavar="R", help="user, assistant or tool.")]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="claude_code, codex, gemini, ...")]
Branch = Annotated[str | None, typer.Option(metavar="NAME", help="Said on this branch.")]
File = Annotated[
    str | None, typer.Option(metavar="PATH", help="In sessions that read or changed it.")
]
Session = Annotated[str | None, typer.Option(metavar="ID", help="In this session.")]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="A date, or an age like 3d.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Up to and including.")]
Corpus = Annotated[str | None, typer.Option(metavar="NAME", help="Within this saved search.")]
