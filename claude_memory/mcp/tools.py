"""The MCP tools and their schemas, kept terse because every conversation pays for their tokens."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from claude_memory.contracts.ask import ASK
from claude_memory.contracts.corrections import (
    FORGET,
    PROMOTE,
    REMEMBER,
    RESOLVE,
    STORE_EXTRACTION,
    CorrectionResult,
)
from claude_memory.contracts.distill import LEARN
from claude_memory.contracts.facts import EXPLAIN, LIST_CHANGES, LIST_CONFLICTS
from claude_memory.contracts.history import GET, RECAP, TIMELINE
from claude_memory.contracts.maintenance import SWEEP
from claude_memory.contracts.operation import Operation
from claude_memory.contracts.outline import OUTLINE
from claude_memory.contracts.search import RECALL, SEARCH
from claude_memory.contracts.status import STATUS
from claude_memory.files.extras import missing_libraries
from claude_memory.records.text import Json
from claude_memory.settings import Settings

ALL_PROJECTS = "all_projects"

_TEXT = {"type": "string"}
_COUNT = {"type": "integer"}
_OBJECTS = {"type": "array", "items": {"type": "object"}}
_TIME = {"type": "string", "description": "2026-03-14, yesterday, 3d"}
_QUOTE = {"type": "string", "description": "The user's exact words asking for it"}
_ALSO = {
    "type": "array",
    "items": _TEXT,
    "description": "Give 2 rewordings, in the words the answer would use",
}
_SCOPE = {"type": "string", "enum": ["project", "global"]}
_FACT = {
    "type": "object",
    "properties": {
        "predicate": {
            "type": "string",
            "description": "convention, decision, constraint, preference, uses_database, "
            "auth_method, deployment_platform, uses_tool",
        },
        "object": _TEXT,
        "quote": {"type": "string", "description": "The user's exact words"},
        "text": {"type": "string", "description": "One sentence"},
        "subject": _TEXT,
        "polarity": {"type": "string", "enum": ["positive", "negative"]},
        "scope_hint": _SCOPE,
    },
    "required": ["predicate", "object", "quote"],
}


@dataclass(frozen=True)
class McpTool:
    """An MCP tool: its name, its arguments, and the operation that it runs."""

    name: str
    operation: Operation[Mapping[str, object]]
    description: str
    arguments: Json = field(default_factory=dict)
    required: tuple[str, ...] = ()
    writes: bool = False
    destroys: bool = False
    for_more: str = "ask for less"
    """How to get what a long result leaves out."""
    spans_projects: bool = False
    """It also takes `all_projects`, if the user allows that."""
    is_listed: Callable[[Settings], bool] = lambda settings: True
    """A tool of an extra or a setting costs no tokens while that is off."""

    @property
    def schema(self) -> Json:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.arguments, **required}

    def with_all_projects(self) -> "McpTool":
        extra = {ALL_PROJECTS: {"type": "boolean"}} if self.spans_projects else {}
        return replace(self, arguments=self.arguments | extra)


def _correction(name: str, operation: Operation[CorrectionResult], description: str) -> McpTool:
    arguments = {"id": _TEXT, "quote": _QUOTE}
    return McpTool(name, operation, description, arguments, ("id",), True)


TOOLS = (
    McpTool(
        "memory_recall",
        RECALL,
        "Facts with receipts, then the best messages, from past sessions in this project. Use it "
        "before asking the user about decisions, conventions or earlier work.",
        {"query": _TEXT, "also": _ALSO, "limit": _COUNT},
        ("query",),
        spans_projects=True,
    ),
    McpTool(
        "memory_search",
        SEARCH,
        "Search past conversations. An error text finds how it was fixed; a path, who changed it "
        "and why. Gives excerpts, with ids for memory_get.",
        {
            "query": _TEXT,
            "also": _ALSO,
            "kind": {"type": "string", "description": "commit, pull_request, plan, summary"},
            **dict.fromkeys(("limit", "offset"), _COUNT),
            "role": {"type": "string", "enum": ["user", "assistant", "tool"]},
            **dict.fromkeys(("agent", "branch", "file", "session", "until", "corpus"), _TEXT),
            "since": _TIME,
        },
        spans_projects=True,
    ),
    McpTool(
        "memory_recap",
        RECAP,
        "What was asked, done (commits, PRs) and left open: in the last session, or all since a "
        "time.",
        {"since": _TIME, **dict.fromkeys(("session", "branch"), _TEXT), "offset": _COUNT},
        spans_projects=True,
    ),
    McpTool(
        "memory_ask",
        ASK,
        "Have the memory's own model answer from past sessions, with citations. It spends tokens.",
        {"question": _TEXT, "corpus": _TEXT, "since": _TIME},
        ("question",),
        spans_projects=True,
        is_listed=lambda settings: settings.model.backend != "off",
    ),
    McpTool(
        "memory_timeline",
        TIMELINE,
        "What surrounds a message id, or a whole session, or a file's history. tail: the last N. "
        "talk: no tool calls.",
        dict.fromkeys(("id", "session", "file"), _TEXT)
        | dict.fromkeys(("limit", "offset", "tail"), _COUNT)
        | {"talk": {"type": "boolean"}},
    ),
    McpTool(
        "memory_get",
        GET,
        "The full text of messages.",
        {"ids": {"type": "array", "items": _TEXT}, "offset": _COUNT},
        ("ids",),
    ),
    McpTool(
        "memory_outline",
        OUTLINE,
        "A source file's symbols, with the facts and commits that name them. symbol: its source. "
        "find: search the project's symbols.",
        dict.fromkeys(("path", "symbol", "find"), _TEXT),
        is_listed=lambda settings: settings.code.tool and not missing_libraries("code"),
    ),
    McpTool(
        "memory_explain",
        EXPLAIN,
        "A fact's receipts, what it replaced and what replaced it.",
        {"id": _TEXT},
        ("id",),
        for_more="run `claude-memory explain ID`",
    ),
    McpTool(
        "memory_changes",
        LIST_CHANGES,
        "Facts that began or ceased to hold.",
        {"since": _TIME},
        for_more="run `claude-memory changes`",
    ),
    McpTool(
        "memory_conflicts",
        LIST_CONFLICTS,
        "Facts that contradict each other.",
        for_more="settle these, or run `claude-memory conflicts`",
    ),
    McpTool(
        "memory_remember",
        REMEMBER,
        "Store one lasting rule, decision or preference, as a sentence. Not task details.",
        {"text": _TEXT, "scope": _SCOPE, "quote": _QUOTE},
        ("text",),
        writes=True,
    ),
    _correction("memory_forget", FORGET, "Retire a wrong fact. It can be undone."),
    _correction("memory_promote", PROMOTE, "Make a fact hold in all projects."),
    _correction("memory_resolve", RESOLVE, "Settle a conflict: this fact wins."),
    McpTool(
        "memory_store_extraction",
        STORE_EXTRACTION,
        'Store lasting facts from this conversation. The signal {"kind":"supersession"} says that '
        "they replace what held before.",
        {
            "facts": {"type": "array", "items": _FACT},
            **dict.fromkeys(("entities", "decisions", "signals"), _OBJECTS),
        },
        writes=True,
        for_more="they are stored all the same",
    ),
    McpTool(
        "memory_learn",
        LEARN,
        "Learn from past sessions, when the user asks. Answer each request in the next call.",
        {"answer": {"type": "object"}},
        writes=True,
    ),
    McpTool("memory_status", STATUS, "Health and size of the memory."),
    McpTool(
        "memory_sweep_now",
        SWEEP,
        "Expire stale proposals and tidy the store.",
        {"budget_seconds": {"type": "number"}},
        writes=True,
        destroys=True,
    ),
)
