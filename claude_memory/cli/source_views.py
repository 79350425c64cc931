"""How sources and problems look on a terminal."""

from claude_memory.cli.output import Json, minute, say, size, styled, table, tilde


def show_sources(sources: list[Json]) -> None:
    if not sources:
        say("No agent's transcripts were found yet. `claude-memory sources` shows where we look.")
        return
    table(
        ("Source", "Files", "Sessions", "Unread", "Skipped lines", "Last capture (UTC)", "Folder"),
        (
            (
                *(s["name"], f"{s['files']:,}", f"{s['sessions']:,}", size(s["lag_bytes"])),
                *(f"{s['skipped_lines']:,}", minute(s["last_capture"]) or "never"),
                tilde(s["root"]) + ("" if s["found"] else " (not there)"),
            )
            for s in sources
        ),
    )


def show_problems(problems: list[str]) -> None:
    for problem in problems:
        say(styled("Problem:", "red"), problem)
