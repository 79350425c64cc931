"""Roo Code: the tasks of Cline's extension, under another extension's name."""

from claude_memory.watchers.formats import cline_tasks

FORMAT = cline_tasks.format_of("roo", "roo", "rooveterinaryinc.roo-cline")
