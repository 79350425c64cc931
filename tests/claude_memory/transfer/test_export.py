import json
from dataclasses import fields, replace
from itertools import permutations

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claude_memory.corrections.apply import (
    ChangeRequest,
    correction_claim,
    statement_claim,
    undo_claim,
)
from claude_memory.errors import UserError
from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.redact.entries import redacted_message
from claude_memory.projects.identity import tombstone_ids
from claude_memory.records.claims import Act, By, Claim, Statement, Trust
from claude_memory.records.facts import Status
from claude_memory.records.messages import Message, Rewind, Role, Title, Tool, ToolKind, Via
from claude_memory.records.projects import RepoLocation
from claude_memory.records.tombstones import Pause, Tombstone, TombstoneKind
from claude_memory.store import claims, llm_queue, messages, pauses, projects, tombstones
from tests.support.in_memory_profile import NOW, SHOP, START, Machine

BLOG = RepoLocation("/elsewhere/blog")
SECRET = "ghp_" + "a1B2" * 9
TURNS = (
    "We use MySQL.",
    "We switched from MySQL to PostgreSQL.",
    "We use MongoDB.",
    "Never push to main.",
    "Always run ruff before committing.",
    "In all my projects, always use tabs.",
)


def request(action, second=100):
    return ChangeRequest(action=action, at=START + second * 1000, by=By.USER, trust=Trust.COMMAND)


def record(machine, new):
    machine.add_claims(new)


def correct(machine, act, words, action="fix", second=100):
    for fact in machine.facts(Status.ACTIVE):
        if words in fact.statement.text:
            record(machine, correction_claim(machine.db, request(action, second), act, fact))


@pytest.fixture
def full(machine):
    """A machine that holds some of everything."""
    for second, turn in enumerate(TURNS):
        machine.hear(turn, second, branch="main")
    machine.hear('Look:\u2028ünï "pasted"\r\n', 10, BLOG, session_id="two", pasted=((6, 9),))
    machine.hear(redacted_message("long " * 30_000), 11, role=Role.ASSISTANT, time_guessed=True)
    call = Tool("Bash", ToolKind.RUN, "pytest -q")
    machine.hear("Bash: pytest -q → ok", 12, role=Role.TOOL, tool=call, replayed=True)
    machine.hear("Never use tabs here.", 20)
    with machine.unit() as work:
        work.add_rewinds([Rewind("one", 20, START + 21_000)])
    messages.set_titles(machine.db, [Title("one", "Choosing a database")])
    machine.merge(RepoLocation("/old/blog"), BLOG)
    correct(machine, Act.FORGET, "push")
    correct(machine, Act.PROMOTE, "ruff", "promote")
    correct(machine, Act.FORGET, "tabs", "mistake")
    record(machine, [undo_claim("mistake", START + 200_000)])
    machine.bury(
        Tombstone(TombstoneKind.MESSAGE, "gone", START), Tombstone(TombstoneKind.AGED, "old", START)
    )
    pauses.put_pause(machine.db, Pause(START + 1000, START + 3000))
    llm_queue.mark_done(machine.db, [machine.hear(TURNS[0], branch="main").id])
    return machine


def test_an_export_survives_a_round_trip_and_a_repeat(full, other):
    assert other.take(full)["messages"] == 10
    assert other.export() == full.export()

    again = other.take(full)
    assert again["messages"] == 0
    assert again["facts"] == 0
    assert again["erased"] == 0
    assert other.export() == full.export()


def test_every_stored_field_is_exported(full):
    """A field that is added to a record needs a place in the format."""
    left_out = {"project_id", "rewound", "author"}  # A claim with an author is not exported.
    message, claim = full.records("message")[0], full.records("claim")[0]
    for kind, written in ((Message, message), (Claim, claim), (Statement, claim["statement"])):
        assert {field.name for field in fields(kind)} - written.keys() <= left_out


def unread_by_model(machine):
    threads = llm_queue.unread(machine.db, lambda _: False)
    return {turn.id for thread in threads for turn in thread.turns}


def test_a_turn_that_a_model_has_read_is_not_paid_for_again(machine, other):
    read, held_by_both, unread = (machine.hear(turn, n) for n, turn in enumerate(TURNS[:3]))
    other.hear(held_by_both.text, 1)
    llm_queue.mark_done(machine.db, [read.id, held_by_both.id])

    machine.take(other)
    other.take(machine)
    assert unread_by_model(other) == unread_by_model(machine) == {unread.id}


def test_a_turn_whose_findings_are_kept_out_stays_unread(machine, other):
    turn = machine.hear(TURNS[0])
    llm_queue.mark_done(machine.db, [turn.id])
    other.hear(turn.text)
    pauses.put_pause(other.db, Pause(turn.at - 1, turn.at + 1))

    other.take(machine)
    assert unread_by_model(other) == {turn.id}


def test_version_1_stays_readable(machine, request):
    report = machine.take(request.config.rootpath / "tests/samples/peers/export-1.jsonl")
    assert report["messages"] == 3
    assert machine.held() == {SHOP.root: {"We switched from MySQL to PostgreSQL."}}
    assert machine.held(Status.FORGOTTEN) == {SHOP.root: {"Never push to main."}}


steps = st.lists(
    st.tuples(
        st.sampled_from(["hear", "hear", "hear", "fork", "forget", "purge", "title", "pause"]),
        st.integers(0, len(TURNS) - 1),
    ),
    max_size=6,
)


def lived(home, number, history):
    machine = Machine(home)
    for step, turn in history:
        text, session = TURNS[turn], f"session-{turn % 2}"
        if step == "fork":
            machine.hear(text, turn, learned=NOW - number, session_id="fork", replayed=True)
            continue
        message = machine.hear(text, turn, learned=NOW - number, session_id=session)
        if step == "forget":
            correct(machine, Act.FORGET, text, f"forget-{number}-{turn}", 100 + number)
        elif step == "purge":
            machine.bury(Tombstone(TombstoneKind.MESSAGE, message.id, NOW - number))
        elif step == "title":
            messages.set_titles(machine.db, [Title(session, f"Title {number} {turn}")])
        elif step == "pause":
            pauses.put_pause(machine.db, Pause(message.at, message.at + 1500))
    return machine


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(histories=st.lists(steps, min_size=2, max_size=3))
def test_the_order_of_merging_does_not_matter(home, histories):
    exports = [lived(home, *numbered).export() for numbered in enumerate(histories)]
    outcomes = []
    for order in permutations(exports):
        machine = Machine(home)
        for export in order:
            machine.take(export)
        outcomes.append(machine.records("message", "title", "pause", "claim", "fact"))
    assert all(outcome == outcomes[0] for outcome in outcomes)


def test_two_machines_that_trade_exports_hold_the_same_facts(machine, other):
    there = replace(SHOP, root="/Users/me/store", git_dir="/Users/me/store/.git", first_commit="f")
    machine.hear(TURNS[0], 0)
    machine.hear(TURNS[3], 3)
    other.hear(TURNS[3], 3, there)
    other.hear(TURNS[1], 1, there, session_id="two")
    correct(other, Act.FORGET, "push")

    first, second = machine.export(), other.export()
    machine.take(second)
    other.take(first)

    assert machine.held() == {SHOP.root: {TURNS[1]}}
    assert other.held() == {there.root: {TURNS[1]}}
    assert machine.facts() == other.facts()


@pytest.mark.parametrize(
    ("ours", "theirs", "matches"),
    [
        (
            RepoLocation("/a/api", "/a/api/.git", None, "c1"),
            RepoLocation("/b/api", "/b/api/.git", None, "c1"),
            1,
        ),
        (
            RepoLocation("/a/api", "/a/api/.git"),
            RepoLocation("/b/copy", "/b/copy/.git", "/a/api"),
            1,
        ),
        (
            RepoLocation("/a/api", "/a/api/.git", None, "c1"),
            RepoLocation("/b/web", "/b/web/.git", None, "c1"),
            0,
        ),
        (
            RepoLocation("/a/api", "/a/api/.git", "x/1"),
            RepoLocation("/a/api", "/a/api/.git", "x/2"),
            0,
        ),
        (RepoLocation("/a/api"), RepoLocation("/b/api"), 0),
    ],
    ids=["history and name", "clone", "template", "folder used again", "name alone"],
)
def test_projects_match_only_on_evidence(machine, other, ours, theirs, matches):
    machine.hear(TURNS[0], 0, ours)
    other.hear(TURNS[3], 3, theirs, session_id="two")
    machine.take(other)
    assert len(machine.records("project")) == 2 - matches


@pytest.mark.parametrize(
    "kind", [TombstoneKind.MESSAGE, TombstoneKind.SESSION, TombstoneKind.PROJECT]
)
def test_a_purge_travels_with_an_export_and_lasts(machine, other, kind):
    for side in (machine, other):
        said = side.hear(TURNS[5], 5)
    other.hear("Learned: they like tabs", 6, role=Role.ASSISTANT, via=Via.SUMMARY)
    other.hear(TURNS[3], 3, BLOG, session_id="two")
    messages.set_titles(other.db, [Title("one", "About tabs")])
    correct(other, Act.FORGET, "tabs", second=10**6)
    id = {
        TombstoneKind.MESSAGE: said.id,
        TombstoneKind.SESSION: "one",
        TombstoneKind.PROJECT: tombstone_ids(SHOP)[1],
    }
    machine.bury(Tombstone(kind, id[kind], START + 50_000))
    purged = machine.export()

    assert machine.take(other)["skipped"]["purged"] == 4
    assert other.take(purged)["erased"] == 4
    for side in (machine, other):
        assert b"tabs" not in side.export()
        assert side.held() == {BLOG.root: {TURNS[3]}}


def test_a_purged_note_does_not_return_inside_a_correction(machine, other):
    [said] = read_as_stated("The launch is called Heron")
    note = statement_claim(request("remember", 1), said, machine.project(SHOP))
    record(machine, [note])
    other.take(machine)
    correct(other, Act.FORGET, "Heron")
    machine.bury(Tombstone(TombstoneKind.CLAIM, note.id, NOW))
    machine.take(other)
    assert b"Heron" not in machine.export()


def test_retention_keeps_a_message_out_and_erases_nothing(machine, other):
    said = other.hear(TURNS[3], 3)
    tombstones.add(machine.db, [Tombstone(TombstoneKind.AGED, said.id, NOW)])

    assert machine.take(other)["skipped"] == {"aged": 1}
    assert machine.texts() == []
    assert machine.held() == {SHOP.root: {TURNS[3]}}
    other.take(machine)
    assert other.texts() == [TURNS[3]]
    assert other.records("tombstone") == []


def test_an_excluded_project_leaves_no_trace(home, other):
    other.hear(TURNS[5], 5)
    other.hear(TURNS[3], 3, BLOG, session_id="two")
    call = Tool("Read", ToolKind.READ, f"{SHOP.root}/plan.md")
    other.hear(f"Read: {call.target} → ok", 4, BLOG, session_id="two", role=Role.TOOL, tool=call)
    machine = Machine(home, exclude=[SHOP.root])

    assert machine.take(other)["skipped"] == {"excluded": 3}
    assert machine.held() == {BLOG.root: {TURNS[3]}}
    assert list(projects.roots(machine.db).values()) == [BLOG.root]


def test_a_local_pause_filters_an_import_and_an_imported_open_pause_stops_no_capture(
    machine, other
):
    other.hear(TURNS[0], 0)
    other.hear(TURNS[3], 3)
    messages.set_titles(other.db, [Title("one", "Made from the paused words")])
    pauses.put_pause(other.db, Pause(START - 1))
    pauses.put_pause(machine.db, ours := Pause(START + 2000, START + 4000))

    assert machine.take(other)["skipped"] == {"paused": 2, "open_pause": 1}
    assert machine.texts() == [TURNS[0]]
    assert machine.records("title") == []
    assert pauses.all_pauses(machine.db) == [ours]


def test_the_earlier_learning_of_a_claim_is_kept(machine, other):
    machine.hear(TURNS[0], learned=NOW)
    other.hear(TURNS[0], learned=START)
    machine.take(other)
    assert [claim.learned_at for claim in claims.select(machine.db, "true")] == [START]


def test_an_export_is_redacted_on_its_way_in(full, other):
    export = full.export()
    for words in (b"Never push to main", b"pytest -q", b"Choosing", b"Look:"):
        export = export.replace(words, words + f" {SECRET} ".encode())
    other.take(export)
    assert SECRET.encode() not in other.export()
    [pasted] = [m for m in messages.select(other.db, "true") if m.pasted]
    assert "pasted" not in pasted.own_words()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\n" + text.replace("\n", "\n \n")).rstrip().encode(),
        lambda text: zstandard.compress(text.encode()),
    ],
    ids=["Notepad", "PowerShell", "blank lines", "zstd"],
)
def test_an_export_reads_the_same_however_it_was_saved(full, other, save):
    other.take(save(full.export().decode()))
    assert other.export() == full.export()


def changed(**values):
    return lambda line: json.dumps(json.loads(line) | values).encode()


@pytest.mark.parametrize(
    ("kind", "damage", "cause"),
    [
        ("header", lambda line: b"garbage", "not valid JSON"),
        ("header", changed(version=99), "upgrade"),
        ("header", changed(format="other"), "not an export's header"),
        ("message", lambda line: line[:40], "not valid JSON"),
        ("message", lambda line: line.replace(b"MySQL", b"My\xffSQL"), "UTF-8"),
        ("message", lambda line: b"[]", "not a JSON object"),
        ("message", lambda line: line.replace(b'"text"', b'"test"'), "text is missing"),
        ("message", changed(type="massage"), "type must be one of"),
        ("message", changed(at="soon"), "at must be an ISO 8601 time"),
        ("message", changed(role="boss"), "role must be one of user, assistant, tool"),
        ("message", changed(position=2**63), "position must be a 64-bit whole number"),
        ("message", changed(pasted=[[3]]), "pasted must be pairs"),
        ("message", changed(project_key="x"), "names no project"),
        ("claim", changed(statement=None), "statement must be an object"),
        ("claim", changed(act="undo", action=""), "must name an action"),
        ("end", changed(records=1), "1 records were written"),
    ],
)
def test_damage_is_refused_by_line_and_nothing_is_kept(full, other, kind, damage, cause):
    lines = full.export().splitlines()
    at = next(n for n, line in enumerate(lines) if json.loads(line)["type"] == kind)
    lines[at] = damage(lines[at])
    before = other.export()
    with pytest.raises(UserError, match=f"line {at + 1}: .*{cause}"):
        other.take(b"\n".join(lines))
    assert other.export() == before


def test_a_file_cut_at_any_line_is_refused(full, other):
    lines = full.export().splitlines(keepends=True)
    for kept in range(1, len(lines)):
        with pytest.raises(UserError, match=f"line {kept}: .*cut short"):
            other.take(b"".join(lines[:kept]))
    assert other.texts() == []
