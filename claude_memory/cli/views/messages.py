"""Terminal views of messages and sessions."""

from collections.abc import Sequence

from claude_memory.cli.output import (
    BELOW_ID,
    Styled,
    dim,
    heading,
    minute,
    plain,
    plural,
    say,
    short_id,
    styled,
    tilde,
)
from claude_memory.contracts.history import RecapJson, SessionJson
from claude_memory.contracts.search import FileHistory
from claude_memory.contracts.shapes import FixJson, Noted, ShownMessage
from claude_memory.records.ids import short_session_id

_ROLE_COLORS = {"user": "green", "assistant": "blue"}


def show_message(message: ShownMessage, *, with_project: bool = False) -> None:
    details = [
        minute(message["at"]),
        message["branch"] and f"on {message['branch']}",
        with_project and f"in {tilde(message['project'])}",
        f"session {short_session_id(message['session_id'])}",
        plural(message["tokens"], "token"),
    ]
    say(
        short_id(message["id"]),
        *_speaker(message),
        _joined(details),
        hang=BELOW_ID,
    )
    say(_highlighted(message), indent=BELOW_ID)
    if fix := message.get("fix"):
        _show_fix(fix)


def show_turn(message: ShownMessage, *, marked: bool = False) -> None:
    text = styled(message["text"], bold=True) if marked else message["text"]
    say(
        short_id(message["id"]), dim(minute(message["at"])), *_speaker(message), text, hang=BELOW_ID
    )


def show_recap(recap: RecapJson, *, with_project: bool = False) -> None:
    _show_heading(recap, with_project)
    commits = [f"{c['hash'] or ''} {c['subject']}".strip() for c in recap["commits"]]
    pulls = [f"{p['url'] or ''} {p['title']}".strip() for p in recap["pull_requests"]]
    changed = [", ".join(recap["files_changed"])] if recap["files_changed"] else []
    for label, name, lines in (
        ("asked", "requests", recap["requests"]),
        ("commit", "commits", commits),
        ("pull request", "pull_requests", pulls),
        ("changed", "files_changed", changed),
        ("open", "open", recap["open"]),
    ):
        omitted = recap.get("omitted", {}).get(name)
        for place, line in enumerate(lines, 1):
            more = dim(f"(and {omitted} more)") if omitted and place == len(lines) else ""
            say(dim(f"{label}:"), line, more, indent=BELOW_ID)
    is_repeat = recap["requests"][-1:] == [recap["last_request"]]
    _show_fields(to=None if is_repeat else recap["last_request"], answered=recap["last_answer"])
    say()


def show_session(session: SessionJson, *, with_project: bool = False) -> None:
    _show_heading(session, with_project, plural(session["messages"], "message"))
    more = [f"and {session['files_omitted']} more"] if "files_omitted" in session else []
    _show_fields(
        asked=session["first_request"],
        answered=session["last_answer"],
        summary=session["summary"],
        changed=", ".join(session["files_changed"] + more),
    )


def show_file_history(history: FileHistory) -> None:
    heading(f"{history['path']} was changed in {plural(history['total'], 'session')}")
    for change in history["sessions"]:
        branch = f" · on {change['branch']}" if change["branch"] else ""
        where = f"{minute(change['at'])}{branch} · session {short_session_id(change['session_id'])}"
        say(short_id(change["id"]), dim(where))
        for commit in change["commits"]:
            _show_fields(commit=f"{commit['hash'] or ''} {commit['message']}".strip())
        _show_fields(asked=change["request"], said=change["said"])
    if history["total"] > len(history["sessions"]):
        say(dim(f"`claude-memory timeline --file {history['path']}` shows them all."))


def show_note(result: Noted) -> None:
    if "note" in result:
        say(dim(result["note"]))


def _show_heading(session: SessionJson | RecapJson, with_project: bool, *more: str) -> None:
    details = [
        minute(session["ended_at"]),
        session["source"],
        session["branch"] and f"on {session['branch']}",
        with_project and f"in {tilde(session['project'])}",
        *more,
    ]
    title = styled(session["title"], bold=True) if session["title"] else ""
    say(styled(short_session_id(session["id"]), "cyan"), title, _joined(details), hang=BELOW_ID)


def _joined(details: Sequence[object]) -> str:
    return dim(" · ".join(str(detail) for detail in details if detail))


def _show_fix(fix: FixJson) -> None:
    say(styled("passed", "green"), dim(minute(fix["passed"]["at"])), indent=BELOW_ID)
    _show_fields(
        changed=", ".join(fix["changed"]),
        ran="; ".join(fix["ran"]),
        cause=fix["cause"],
        said=fix["said"],
    )


def _show_fields(**fields: str | None) -> None:
    for label, text in fields.items():
        if text:
            say(dim(f"{label}:"), text, indent=BELOW_ID)


def _speaker(message: ShownMessage) -> list[str]:
    marks = [message.get("kind") or message.get("via"), message.get("rewound") and "rewound"]
    role = styled(message["role"], _ROLE_COLORS.get(message["role"]))
    return [role, *(styled(f"[{mark}]", "yellow") for mark in marks if mark)]


def _highlighted(message: ShownMessage) -> str:
    text, pieces, done = message["text"], [], 0
    for start, end in message.get("highlights", ()):
        pieces += [plain(text[done:start]), styled(text[start:end], bold=True)]
        done = end
    return Styled("".join([*pieces, plain(text[done:])]))
