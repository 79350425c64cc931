"""Where a snapshot is kept for each agent, relative to the top of the checkout."""

from typing import Literal

Target = Literal["claude", "agents", "gemini", "cursor"]

CLAUDE_RULE = ".claude/rules/claude_memory.generated.md"
FOLDER_RULE = ".claude/rules/claude_memory.{}.generated.md"
CURSOR_RULE = ".cursor/rules/claude_memory.generated.mdc"
LOCAL_FILE = "CLAUDE.local.md"
IMPORTING_FILE = ".claude/CLAUDE.md"
AGENTS_FILE = "AGENTS.md"

SHARED_FILES: dict[Target, str] = {
    "claude": CLAUDE_RULE,
    "agents": AGENTS_FILE,
    "gemini": "GEMINI.md",
    "cursor": CURSOR_RULE,
}
