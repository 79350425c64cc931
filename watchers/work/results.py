"""Reads the text that clients wrap around a plan, a report, a summary or the person's answers."""

import re
from collections.abc import Sequence

from claude_memory.watchers.json_values import embedded, prose, string, table

_APPROVED_PLAN = re.compile(r"^## Approved Plan[^\n]*\n", re.M)
_NOT_APPROVED = re.compile(r"\b(?:rejected|cancell?ed|not approved)\b", re.I)
_LAUNCHED = re.compile(r"(?:Async agent launched|Spawned successfully|Agent started in background)")
_REPORT_HEAD = re.compile(r"Subagent '[^\n]*\nTermination Reason: \w+\nResult:\n|task_id: [^\n]*\n")
_REPORT_TAIL = re.compile(r"^(?:agentId: \w+|<usage>|<task_metadata>)", re.M)
_SUMMARY_HEAD = re.compile(
    r"(?:This session is being continued from|Another language model started)[^\n]*\n"
)
_SUMMARY_TAIL = re.compile(
    r"^(?:If you need specific details from before compaction"
    r"|(?:Please c|C)ontinue the conversation from where)",
    re.M,
)
_ANSWER = re.compile(r"(?:The u|U)ser (?:selected|responded|answered|wrote): (?:\d+\. )?(.+)", re.S)


def between(text: str, tag: str) -> str:
    """What the outermost element of this name holds. Empty if there is none."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def approved_plan(proposed: str, output: str) -> str:
    """The person may have edited it. Empty if they turned it down."""
    if heading := _APPROVED_PLAN.search(output):
        return output[heading.end() :]
    return "" if _NOT_APPROVED.search(output, 0, 60) else proposed


def report(output: str) -> str:
    """A sub-agent's words. Empty if it was only started."""
    if _LAUNCHED.match(output):
        return ""
    if head := _REPORT_HEAD.match(output):
        output = output[head.end() :]
    output = _REPORT_TAIL.split(between(output, "task_result") or output, maxsplit=1)[0]
    return string(embedded(output).get("response")) or output


def summary(text: str) -> str:
    """A compaction summary, without the client's instructions and the model's notes to itself."""
    if head := _SUMMARY_HEAD.match(text := text.strip()):
        text = text[head.end() :]
    text = between(text, "state_snapshot") or _SUMMARY_TAIL.split(text, maxsplit=1)[0]
    if text.lstrip().startswith(("Analysis:", "<analysis>")):
        text = between(text, "summary") or text.partition("\nSummary:")[2] or text
    return text.strip().removeprefix("Summary:")


def answers(questions: Sequence[str], output: str) -> list[str]:
    """The person's answer to each question. Output of an unknown form may be the client's."""
    if given := table(embedded(output).get("answers")):
        return [prose(given.get(str(n)) or given.get(asked)) for n, asked in enumerate(questions)]
    if '"="' in output:
        rests = (output.partition(f'"{asked}"="')[2] for asked in questions)
        return [re.split(r'"(?:, "|\.(?:\s|$)|$)', rest, maxsplit=1)[0] for rest in rests]
    said = _ANSWER.match(output)
    return [said[1] if said else between(output, "answer")]
