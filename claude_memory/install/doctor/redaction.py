"""The check for secrets that were stored before a rule knew them."""

from collections.abc import Iterator

from claude_memory.contracts.maintenance import CHECK_REDACTION
from claude_memory.errors import UserError
from claude_memory.install.doctor.check import Check
from claude_memory.install.doctor.health import Call


def stored_secrets(call: Call) -> Iterator[Check]:
    try:
        verdict = call(CHECK_REDACTION)
    except UserError as error:
        # A damaged database or an older service, which their own checks report with the fix.
        yield Check("secrets", "ok", f"not checked: {error}")
        return
    if verdict["found"]:
        detail = "today's redaction rules find secrets in what is already stored"
        yield Check("secrets", "warn", detail, "run `claude-memory rebuild --redact`")
    elif verdict["finished"]:
        yield Check("secrets", "ok", "today's redaction rules find none in what is stored")
    else:
        detail = "none in the part checked; `claude-memory rebuild --redact --dry-run` checks all"
        yield Check("secrets", "ok", detail)
