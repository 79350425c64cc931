"""Terminal views of sources and problems."""

from claude_memory.cli.output import dim, minute, plural, say, size, styled, table, tilde
from claude_memory.contracts.sources import TraceResult
from claude_memory.contracts.status import SourceStatus
from claude_memory.records.text import one_line

NO_TRANSCRIPTS = (
    "No transcripts were found. `claude-memory sources` shows where they are looked for."
)


def show_sources(sources: list[SourceStatus]) -> None:
    if not sources:
        say(NO_TRANSCRIPTS)
        return
    table(
        ("Source", "Files", "Sessions", "Unread", "Captured (UTC)", "Folder"),
        (
            (
                s["name"],
                f"{s['files']:,}",
                f"{s['sessions']:,}",
                size(s["lag_bytes"]),
                minute(s["last_capture"]) or "never",
                tilde(s["root"]) + ("" if s["found"] else " (not there)"),
            )
            for s in sources
        ),
    )
    for source in sources:
        if skipped := source["skipped_lines"]:
            say(dim(f"{source['name']}: skipped {plural(skipped, 'line')} that could not be read."))


def show_problems(problems: list[str]) -> None:
    for problem in problems:
        say(styled("Problem:", "red"), problem)


def show_trace(result: TraceResult) -> None:
    say(f"Read as {result['source']}.")
    for record in result["records"]:
        number = dim(f"{record['line']:5}")
        for message in record["messages"]:
            when = minute(message["at"]) + ("?" if message["time_guessed"] else "")
            role = styled(message["role"], "green" if message["role"] == "user" else None)
            say(number, role, dim(when), one_line(message["text"], 100))
        for note in record["notes"]:
            say(number, note)
        if record["skipped"]:
            say(number, dim(f"skipped: {record['skipped']}"))
    if result["more"]:
        say("The file goes on: raise --limit to see more.")
