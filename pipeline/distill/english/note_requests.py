"""Requests to write something into the agent's notes: "add to CLAUDE.md that ids are ULIDs"."""

from claude_memory.pipeline.distill.english.span import NOTHING, Span

_MAX_SUBJECT_WORDS = 6


def note_to_write(words: Span) -> Span | None:
    """The text that the words ask to have noted, or None if they are no such request.

    The span is empty if the text is in another clause, as in "put that in CLAUDE.md".
    """
    if not words.has("notes_file"):
        return None
    request = words.after("polite", "filler")
    before, after = request.before("notes_file"), request.beyond("notes_file").after("file_word")
    if before.opens("into") and (after.opens("record") or "that" in after.words[:3]):
        return _introduced(after.after("record"))
    if not before.after("determiner"):
        return _introduced(after.after("should")) if after.opens("should") else None
    if not before.opens("record"):
        is_quoted = before.ends("recorded_in") and not before.has("negation", "prohibition")
        return _introduced(after) if is_quoted else None
    if after.after("closer"):
        return _introduced(after)
    what = before.after("record")
    what = what[: len(what) - what.ends("into")]
    if what.after("note_itself"):
        return _introduced(what)
    is_chore = not what and before.opens("revise")
    return None if is_chore else NOTHING


def _introduced(words: Span) -> Span | None:
    """The statement or the order that follows "that", "saying" or "a rule to"."""
    link = words[: words.find_unlisted("note_link")]
    if "that" in link.words[-2:]:
        link = link[: link.words.index("that") + 1]
    note = words[len(link) :]
    if note.opens("always", "never", "prohibition", "negation") or link.ends("order_link"):
        return note or None
    is_statement = note[:_MAX_SUBJECT_WORDS].before("relative").has("finite", "absolute", "we_do")
    says = link.words[-1:] == ("that",) or (link.has("saying") and is_statement)
    return note if says and note else None
