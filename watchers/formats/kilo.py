"""Kilo Code: opencode's database, and before that Roo Code's tasks, each in a place of its own."""

from dataclasses import replace

from claude_memory.watchers.formats import cline_tasks, opencode

FORMAT = replace(opencode.FORMAT, agent="kilo", patterns=("kilo*.db",))
TASKS = cline_tasks.format_of("kilo", "kilo_tasks", "kilocode.kilo-code")
