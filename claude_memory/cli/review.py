"""The `review` dialogue."""

import sys

import typer

from claude_memory.cli.invoke import call
from claude_memory.cli.output import ask, dim, say, styled, tilde, warn
from claude_memory.cli.views.facts import show_fact
from claude_memory.errors import UserError
from claude_memory.records.text import Json

APPROVE, EDIT, REJECT, SKIP, QUIT = "aersq"


def review_inbox(inbox: Json) -> None:
    items = [*inbox["requests"], *({"fact": fact} for fact in inbox["facts"])]
    if not items:
        say("Nothing waits for review.")
    for number, item in enumerate(items, 1):
        asks = styled(f"An agent asks to {item['kind']} this:", "yellow") if "kind" in item else ""
        say(dim(f"{number} of {len(items)}, in {tilde(item['fact']['project'])}"), asks)
        show_fact(item["fact"], receipts=1)
        key = _choice(can_edit="action" not in item)
        if key == QUIT:
            return
        try:
            say(dim(_carry_out(key, item) + "\n"))
        except UserError as error:
            warn(str(error))


def _carry_out(key: str, item: Json) -> str:
    id = item["fact"]["id"]
    if key == EDIT and (text := _ask_wording()):
        show_fact(call("corrections.edit", id=id, text=text)["fact"])
        return "Edited."
    if key not in (APPROVE, REJECT):
        return "Skipped."
    if "action" in item:
        call("corrections.decide", action=item["action"], accept=key == APPROVE)
    else:
        call("corrections.approve" if key == APPROVE else "corrections.forget", id=id)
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
