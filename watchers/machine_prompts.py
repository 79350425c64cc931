"""Recognises whole prompts that a client, a plugin or a scheduler wrote in the user's name.

These carry no mark, so they are known by their wording. The lists apply to every format, since one
client often runs inside another.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

MIN_TEMPLATE_CHARS = 30
"""A person might well type a shorter template's words."""


class Template(NamedTuple):
    """The fixed wording of a machine's prompt, and where it quotes what the person typed."""

    opening: str
    holds: str = ""
    """More of its wording, for when the opening is too common."""
    before: str | None = None
    """The wording before the person's words. None if it has none of them."""
    after: str = ""
    repeats: bool = False
    """It quotes the person several times, each after `before`."""

    def typed_in(self, text: str) -> str:
        if self.before is None or (start := text.find(self.before)) < 0:
            return ""
        rest = text[start + len(self.before) :]
        quotes = rest.split(self.before) if self.repeats else [rest]
        return "\n".join(q.partition(self.after)[0] if self.after else q for q in quotes).strip()


_TEMPLATES = (
    # Claude Code
    Template("Please analyze this codebase and create a CLAUDE.md file"),
    Template("Your task is to create a detailed summary of the conversation so far"),
    Template("Another Claude session sent a message:"),
    Template("Operation stopped by hook:"),
    Template("The user wants to clarify these questions.", "", "\n  Answer: ", "\n", repeats=True),
    Template("[SUGGESTION MODE:"),
    # Codex
    Template("Generate a file named AGENTS.md that serves as a contributor guide"),
    Template("Review the current code changes (staged, unstaged, and untracked files)"),
    Template("Review the code changes against the base branch '"),
    Template("Review the code changes introduced by commit ", "prioritized, actionable findings"),
    Template("You are performing a CONTEXT CHECKPOINT COMPACTION"),
    Template("Another language model started to solve this problem"),
    Template("Continue working toward the active thread goal"),
    Template("A previous agent produced the plan below"),
    Template("PLEASE IMPLEMENT THIS PLAN:"),
    # Cursor
    Template("", "\nImplement the plan as specified, it is attached for your reference."),
    Template("Implement the plan as specified, it is attached for your reference."),
    Template("", "Implement the following to-dos from the plan (the plan is attached"),
    Template("Execute the selected diff-tab "),
    Template("Briefly inform the user about the task result"),
    Template("Perform any necessary follow-up actions in response to"),
    Template("The beginning of the above subagent result is already visible to the user"),
    Template("The above subagent result is already visible to the user"),
    Template("If the available MCP tools do not fully support"),
    Template("Verify this issue exists and fix it:"),
    Template("Verify these issues exist and fix them:"),
    # Gemini CLI
    Template("You are an AI agent that brings the power of Gemini directly into the terminal"),
    Template("Here is the user's editor context"),
    Template("Here is a summary of changes in the user's editor context"),
    Template("This is the Gemini CLI. We are setting up the context for our chat"),
    Template("User has manually exited Plan Mode"),
    Template("System: Potential loop detected"),
    Template("System: Please continue."),
    Template("I ran the following shell command:"),
    Template("- **Workspace Directories:**"),
    Template("I'm currently working in the ", "Here is the folder structure"),
    Template("Background execution update:"),
    Template("User steering update:", before="<user_input>", after="</user_input>"),
    Template("User hints:", "<user_input>", "<user_input>", "</user_input>"),
    # Copilot CLI
    Template("Analyze this codebase", "copilot-instructions.md"),
    Template("You have not yet marked the task as complete using the task_complete tool"),
    # opencode
    Template("Please analyze this codebase and create an AGENTS.md file"),
    Template(
        "Create or update `AGENTS.md` for this repository.",
        "\n\n",
        "User-provided focus or constraints (honor these):",
        "\n## How to investigate",
    ),
    Template("You are a code reviewer. Your job is to review code", "Input:", "Input:", "\n---"),
    Template("Continue if you have next steps"),
    Template("Summarize the task tool output above and continue with your task"),
    Template("The following tool was executed by the user"),
    # Plugins and skills
    Template("<auto-slash-command>", before="**User Arguments**:", after="\n"),
    Template("<command-instruction>", before="<user-request>", after="</user-request>"),
    Template("<skill-instruction>", before="<user-request>", after="</user-request>"),
    Template("<skill>", "</skill>", "</skill>"),
    Template("<skill name=", "</skill>", "</skill>"),
    Template("<skill_content", "</skill_content>", "</skill_content>"),
    Template("<skill-context", "</skill-context>", "</skill-context>"),
    Template("<EXTREMELY_IMPORTANT>", before="</EXTREMELY_IMPORTANT>"),
    Template("[search-mode]", before="\n---\n"),
    Template("[analyze-mode]", before="\n---\n"),
    Template("", "<!-- OMO_INTERNAL_INITIATOR -->"),
)
_NUDGE = re.compile(
    r"\[(?:SYSTEM(?: (?:DIRECTIVE|REMINDER|NOTIFICATION|NOTICE|MESSAGE)\b|:)"
    r"|(?:ALL )?BACKGROUND TASKS? |(?:TODO|BOULDER) CONTINUATION|RALPH LOOP)"
)
_SCHEDULED = re.compile(
    r"Automation: [^\n]{1,300}\nAutomation ID: |<(?:scheduled[-_]task|heartbeat)[\s>]"
    r"|\[(?:cron:|(?:\w{1,20} )?heartbeat(?: poll)?\]|scheduled (?:task|prompt|run)\b)"
    r"|\[IMPORTANT: You are running as a scheduled|Read HEARTBEAT\.md if it exists",
    re.I,
)
_SCHEDULER = re.compile(r"schedul|automation|heartbeat|cron", re.I)
_PLACEHOLDER = re.compile(r"\$(?:ARGUMENTS|@|\d|\{[^{}\n]{1,80}\})|\{\{args\}\}")
_EXPANSION = re.compile(r"!`[^`\n]{1,500}`|[!@]\{[^{}\n]{1,500}\}|\$[A-Z][A-Z_]{1,40}")


def is_scheduled(prompt: str) -> bool:
    """Whether it starts a scheduled run or is a heartbeat."""
    return _SCHEDULED.match(prompt) is not None


def names_scheduler(origin: object) -> bool:
    """Whether a client's label for the origin of a turn means a scheduled run or a heartbeat."""
    return type(origin) is str and _SCHEDULER.search(origin) is not None


def typed_in_template(prompt: str, saved: Iterable[Template] = ()) -> str | None:
    """The person's words in a machine's prompt, often none. None if it is no machine's prompt."""
    for template in (*saved, *_TEMPLATES):
        if prompt.startswith(template.opening) and template.holds in prompt:
            return template.typed_in(prompt)
    return "" if _NUDGE.match(prompt) else None


def template_of(body: str) -> Template | None:
    """For a command that the user saved. A client fills in its placeholders, or appends."""
    around = [_EXPANSION.split(piece) for piece in _PLACEHOLDER.split(body.strip())]
    longest = max((piece.strip() for pieces in around for piece in pieces), key=len)
    if len(longest) < MIN_TEMPLATE_CHARS:
        return None
    after = next((pieces[0].rstrip() for pieces in around[1:] if pieces[0].strip()), "")
    return Template(around[0][0].rstrip(), longest, around[0][-1].rstrip(), after)
