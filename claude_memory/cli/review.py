"""The interactive `review` prompt, which approves, edits or rejects each waiting item."""

import sys

import typer

from claude_memory.cli.invoke import call
from claude_memory.cli.output import ask, dim, say, styled, tilde, warn
from claude_memory.cli.views.facts import show_fact
from claude_memory.contracts.corrections import (
    APPROVE_FACT,
    DECIDE,
    EDIT_FACT,
    FORGET,
    CorrectionRequest,
    Inbox,
)
from claude_memory.errors import UserError

APPROVE, EDIT, REJECT, SKIP, QUIT = "aersq"


def review_inbox(inbox: Inbox) -> None:
    items = [(request["fact"], request) for request in inbox["requests"]] + [
        (fact, None) for fact in inbox["facts"]
    ]
    if not items:
        say("Nothing waits for review.")
    for number, (fact, request) in enumerate(items, 1):
        asks = styled(f"An agent asks to {request['kind']} this:", "yellow") if request else ""
        say(dim(f"{number} of {len(items)}, in {tilde(fact['project'])}"), asks)
        show_fact(fact, receipts=1)
        key = _choice(can_edit=request is None and "author" not in fact)
        if key == QUIT:
            return
        try:
            say(dim(_carry_out(key, fact["id"], request) + "\n"))
        except UserError as error:
            warn(str(error))


def _carry_out(key: str, id: str, request: CorrectionRequest | None) -> str:
    if key == EDIT and (text := _ask_wording()):
        show_fact(call(EDIT_FACT, id=id, text=text)["fact"])
        return "Edited."
    if key not in (APPROVE, REJECT):
        return "Skipped."
    if request:
        call(DECIDE, action=request["action"], accept=key == APPROVE)
    else:
        call(APPROVE_FACT if key == APPROVE else FORGET, id=id)
    return "Approved." if key == APPROVE else "Rejected."


def _choice(can_edit: bool) -> str:
    say(f"[a]pprove  {'[e]dit  ' if can_edit else ''}[r]eject  [s]kip  [q]uit")
    while True:
        try:
            key = typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1) or QUIT
        except EOFError:
            return QUIT
        if key.lower() in (APPROVE, REJECT, SKIP, QUIT, EDIT if can_edit else QUIT):
            return key.lower()


def _ask_wording() -> str:
    line = ask("The fact as it should be, or nothing to skip it:") or ""
    # From a pipe, the key's own line end comes first.
    return line if line or sys.stdin.isatty() else sys.stdin.readline().strip()
