"""Commands that state, correct, review and purge facts."""

from collections.abc import Callable
from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute, call, caller_here
from claude_memory.cli.options import AllProjects, AsJson, FactId, ProjectFolder, Yes, examples
from claude_memory.cli.output import (
    BELOW_ID,
    confirm,
    dim,
    emit,
    fail_if_any,
    plural,
    say,
    tilde,
)
from claude_memory.cli.views.facts import mention, show_fact
from claude_memory.contracts.corrections import (
    DEMOTE,
    EDIT_FACT,
    FORGET,
    FORGET_MANY,
    INBOX,
    MARK_PRIVATE,
    PROMOTE,
    REMEMBER,
    RESOLVE,
    RESTORE_FACT,
    RESTORE_MANY,
    UNDO_EDIT,
    UNMARK_PRIVATE,
    CorrectionResult,
    CorrectionResults,
    RememberResult,
)
from claude_memory.contracts.facts import EXPLAIN
from claude_memory.contracts.projects import ANALYZE, AnalyzeResult
from claude_memory.contracts.purge import PURGE, PurgeResult
from claude_memory.errors import UsageError
from claude_memory.records.ids import SHORT_ID

commands = typer.Typer()

FACTS_PREVIEWED = 10


@commands.command(
    epilog=examples('remember "Prices are integer cents"', 'remember --global "I prefer tabs"')
)
def remember(
    text: Annotated[
        list[str],
        typer.Argument(
            metavar="TEXT",
            help="One sentence, in any language. Put -- before one that starts with -.",
        ),
    ],
    everywhere: Annotated[bool, typer.Option("--global", help="For all projects.")] = False,
    project: ProjectFolder = None,
    as_json: AsJson = False,
) -> None:
    """Store a fact. It outranks anything distilled."""

    def show(result: RememberResult) -> None:
        for fact in result["facts"]:
            show_fact(fact)
            if fact["status"] == "disputed":
                say(dim(f"`claude-memory resolve {fact['id'][:SHORT_ID]}` makes this one win."))
            for old in call(EXPLAIN, id=fact["id"])["replaced"][-1:]:
                say(dim("replaces"), *mention(old), indent=BELOW_ID)
        if root := result["fact"]["project"]:
            say(dim(f"Stored for {tilde(root)}."))

    if not any(character.isalnum() for word in text for character in word):
        raise UsageError("the text has no words, so there is nothing to remember")
    scope = "global" if everywhere else None
    emit(
        call(REMEMBER, caller_here(project), text=" ".join(text), scope=scope),
        as_json,
        show,
    )


@commands.command(
    epilog=examples("forget 3f9a 77c1", "forget 3f9a --undo", "forget --purge ~/clients/acme")
)
def forget(
    ids: Annotated[
        list[str],
        typer.Argument(
            metavar="ID...", help="Facts; to purge, a fact, message, session or folder."
        ),
    ],
    undo: Annotated[
        bool, typer.Option("--undo", help="Bring a forgotten fact back, or undo a model's change.")
    ] = False,
    purge: Annotated[bool, typer.Option("--purge", help="Erase the text for good.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Retire facts until you say them again, or erase something for good."""
    if undo and purge:
        raise UsageError("--undo and --purge do not go together: a purge cannot be undone")
    id, *others = ids
    if purge and others:
        raise UsageError("--purge takes one ID at a time, since it cannot be undone")
    if purge:
        _purge(id, yes, as_json)
    elif undo and others:
        emit(call(RESTORE_MANY, ids=ids), as_json, _outcomes("They are back."))
    elif undo:
        emit(call(RESTORE_FACT, id=id), as_json, _outcome("It is back."))
    elif others:
        emit(call(FORGET_MANY, ids=ids), as_json, _outcomes("Add --undo to bring them back."))
    else:
        emit(call(FORGET, id=id), as_json, _outcome("Add --undo to bring it back."))


@commands.command(
    epilog=examples(
        'edit 3f9a "Prices are integer cents"', "edit 3f9a --weight 3", "edit 3f9a --when-path db/"
    )
)
def edit(
    id: FactId,
    text: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="The new text.")
    ] = None,
    weight: Annotated[
        int | None,
        typer.Option(metavar="N", help="1 seldom matters, 2 in one area, 3 in most sessions."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why it holds.")] = None,
    when_path: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Give it with these files.")
    ] = None,
    when_command: Annotated[
        list[str] | None, typer.Option(metavar="PREFIX", help="Give it with this command.")
    ] = None,
    when_error: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Give it with this error.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back your last edit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Reword a fact or set its weight, keeping its receipts."""
    changes = {
        "text": " ".join(text) if text else None,
        "weight": weight,
        "reason": reason,
        "paths": when_path or None,
        "commands": when_command or None,
        "errors": when_error or None,
    }
    if undo and any(value is not None for value in changes.values()):
        raise UsageError("--undo takes only the ID")
    if undo:
        emit(call(UNDO_EDIT, id=id), as_json, _outcome("Your last edit is taken back."))
    else:
        result = call(EDIT_FACT, None, doing="", id=id, **changes)
        hint = f"`claude-memory edit {result['fact']['id'][:SHORT_ID]} --undo` takes that back."
        emit(result, as_json, _outcome(hint))


@commands.command(epilog=examples("promote 3f9a", "promote 3f9a --undo"))
def promote(
    id: FactId,
    undo: Annotated[bool, typer.Option("--undo", help="Give it back to its project.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a fact hold in all projects."""
    if undo:
        emit(call(DEMOTE, id=id), as_json, _outcome("It is back in its own project."))
    else:
        emit(call(PROMOTE, id=id), as_json, _outcome("It now holds in all projects."))


@commands.command(epilog=examples("private 3f9a", "private 3f9a --undo"))
def private(
    id: FactId,
    undo: Annotated[bool, typer.Option("--undo", help="Take the mark back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Keep a fact from other people."""
    if undo:
        emit(call(UNMARK_PRIVATE, id=id), as_json, _outcome("It is no longer private."))
    else:
        hint = "It stays out of what you publish or share. Your own agents still get it."
        emit(call(MARK_PRIVATE, id=id), as_json, _outcome(hint))


@commands.command(epilog=examples("resolve 3f9a"))
def resolve(id: FactId, as_json: AsJson = False) -> None:
    """Settle a conflict: this fact wins."""
    emit(call(RESOLVE, id=id), as_json, _outcome("The conflict is settled."))


@commands.command(epilog=examples("review", "review --json"))
def review(
    project: ProjectFolder = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """Approve, edit or reject proposed facts, a key press each."""
    from claude_memory.cli.review import review_inbox

    emit(call(INBOX, caller_here(project, all_projects)), as_json, review_inbox)


@commands.command(epilog=examples("analyze"))
def analyze(project: ProjectFolder = None, as_json: AsJson = False) -> None:
    """Learn this project's stack from its manifests."""

    def show(result: AnalyzeResult) -> None:
        for fact in result["facts"]:
            show_fact(fact, receipts=1)
        if not result["facts"]:
            say("No manifest here names a stack.")

    emit(result := call(ANALYZE, caller_here(project)), as_json, show)
    fail_if_any(result["problems"])


def _outcomes(hint: str) -> Callable[[CorrectionResults], None]:
    def show(result: CorrectionResults) -> None:
        for one in result["results"]:
            _outcome("")(one)
        say(dim(hint))

    return show


def _outcome(hint: str) -> Callable[[CorrectionResult], None]:
    def show(result: CorrectionResult) -> None:
        show_fact(result["fact"])
        for fact in result.get("brought_back", ()):
            say(dim("holds again:"), *mention(fact), indent=BELOW_ID)
        if hint:
            say(dim(hint))

    return show


def _purge(id: str, yes: bool, as_json: bool) -> None:
    def counts(report: PurgeResult) -> str:
        return f"{plural(report['messages'], 'message')} and {plural(len(report['facts']), 'fact')}"

    def show(report: PurgeResult) -> None:
        done = "Deleted {}, but some text is left" if report["problems"] else "Erased {}"
        say(f"{done.format(counts(report))}. These copies are out of reach:")
        for copy in report["out_of_reach"]:
            say("-", copy, indent=2, hang=2)

    folder = absolute(id)
    plan = call(PURGE, id=id, folder=folder, dry_run=True)
    name = tilde(plan["target"]) if plan["kind"] == "project" else plan["target"]
    facts = [f"  - {fact['text']}" for fact in plan["facts"][:FACTS_PREVIEWED]]
    if more := len(plan["facts"]) - len(facts):
        facts.append(f"  and {more:,} more")
    backups = ["The automatic backups are deleted too."] if plan["backups_deleted"] else []
    what = [f"The {plan['kind']}: {name}", f"This erases {counts(plan)}.", *facts, *backups]
    confirm("\n".join([*what, "It cannot be undone. Go on?"]), yes)
    report = call(PURGE, doing="Erasing", id=id, folder=folder)
    report.setdefault("problems", [])  # A service of an earlier version reports none.
    emit(report, as_json, show)
    fail_if_any(report["problems"])
