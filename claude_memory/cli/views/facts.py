"""Terminal views of facts, receipts and conflicts."""

from claude_memory.cli.output import (
    BELOW_ID,
    day,
    dim,
    say,
    short_id,
    styled,
    tilde,
)
from claude_memory.contracts.shapes import ConflictJson, FactJson, FactSummary, ReceiptJson
from claude_memory.records.ids import SHORT_ID
from claude_memory.records.text import one_line

MAX_QUOTE = 160

_STATUS_COLORS = {"proposed": "blue", "disputed": "yellow"}
_WEIGHT_TAGS = {1: "[weight 1]", 3: "[weight 3]"}
_SPEAKERS = {"user": "you", "agent": "an agent", "observed": "observed", "import": "imported"}


def show_fact(fact: FactJson, *, receipts: int | None = 0, indent: int = 0) -> None:
    """With its latest `receipts` receipts, or with all of them for None."""
    status = fact["status"]
    held = " to ".join(day(end) for end in (fact["valid_from"], fact["valid_to"]) if end)
    tags = [
        "" if status == "active" else styled(f"[{status}]", _STATUS_COLORS.get(status, "red")),
        styled("[global]", "magenta") if fact["scope"] == "global" else "",
        styled(f"[from {author}]", "cyan") if (author := fact.get("author")) else "",
        styled("[private]", "magenta") if fact.get("private") else "",
        dim(_WEIGHT_TAGS[weight]) if (weight := fact.get("weight")) in _WEIGHT_TAGS else "",
    ]
    text = one_line(fact["text"])
    say(short_id(fact["id"]), text, *tags, dim(held), indent=indent, hang=BELOW_ID)
    below = indent + BELOW_ID
    if outdated := fact.get("outdated"):
        say(styled("may be outdated:", "yellow"), outdated, indent=below)
    if reason := fact.get("reason"):
        say(dim(f"why: {one_line(reason)}"), indent=below)
    for kind, literals in fact.get("when", {}).items():
        if literals and isinstance(literals, list):
            say(dim(f"when {kind}: {', '.join(map(one_line, literals))}"), indent=below)
    for rival in fact.get("conflicts_with", ()):
        say(styled("conflicts with", "yellow"), *mention(rival), indent=below)
    for receipt in fact["receipts"][-(receipts or 0) :] if receipts != 0 else ():
        show_receipt(receipt, indent=below)


def show_receipt(receipt: ReceiptJson, *, indent: int = 0) -> None:
    if author := receipt.get("author"):
        say(dim(f"shared by {author} ({day(receipt['at'])})"), indent=indent)
        return
    details = [
        _SPEAKERS[receipt["by"]],
        day(receipt["at"]),
        receipt["branch"] and f"on {receipt['branch']}",
        receipt["message_id"] and f"message {receipt['message_id'][:SHORT_ID]}",
    ]
    quote = one_line(receipt["quote"], MAX_QUOTE)
    say(dim(f"“{quote}” ({', '.join(filter(None, details))})"), indent=indent)


def show_conflict(conflict: ConflictJson) -> None:
    say(styled("Conflict", "yellow"), dim(f"in {tilde(conflict['project'])}"))
    is_named = any("author" in fact for fact in conflict["facts"])
    for fact in conflict["facts"]:
        own = "[yours] " if is_named and "author" not in fact else ""
        say(*mention(fact), dim(f"{own}[{fact['status']}]"), indent=2, hang=BELOW_ID)


def mention(fact: FactSummary) -> tuple[str, str, str]:
    author = f"[from {fact['author']}] " if "author" in fact else ""
    return short_id(fact["id"]), one_line(fact["text"]), dim(author + day(fact["valid_from"]))
