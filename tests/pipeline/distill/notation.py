"""The one-line form in which the cases write a statement."""

from claude_memory.records.predicates import RULE_PREDICATES

KINDS = {
    "uses_database": "db",
    "auth_method": "auth",
    "deployment_platform": "host",
    "uses_framework": "framework",
    "uses_language": "language",
    "uses_tool": "tool",
    **dict.fromkeys(RULE_PREDICATES, "rule"),
}


def asserted(statements):
    return " | ".join(_line(statement) for statement in statements if not statement.proposed)


def _line(statement):
    scope = "global " * (statement.scope == "global")
    polarity = "not " * (statement.polarity == "negative")
    subject = f"@{statement.subject}" * (statement.subject != "project")
    change = f" < {statement.replaces}".rstrip() * statement.supersedes
    return f"{scope}{polarity}{KINDS[statement.predicate]}{subject}={statement.object}{change}"
