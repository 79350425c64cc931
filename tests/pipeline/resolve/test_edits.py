"""How `again`, `edit` and `retire` claims fold."""

import random
from dataclasses import replace

from claude_memory.pipeline.resolve.fold import resolve
from claude_memory.records.claims import Act, By, Claim, Origin, Statement, Trust
from claude_memory.records.predicates import POLICIES
from claude_memory.settings import RetentionSettings


def said(at, name, **fields):
    statement = Statement(predicate="uses_database", object=name, text=name, quote=name, **fields)
    return Claim(
        id=f"claim {at}",
        project_id=1,
        statement=statement,
        by=By.USER,
        trust=Trust.TYPED,
        origin=Origin.LOCAL,
        said_at=at,
        learned_at=at,
        message_id=f"message {at}",
        session_id=f"session {at}",
    )


def change(at, act, receipt, origin, **wording):
    return replace(
        receipt,
        id=f"claim {at}",
        act=act,
        action=f"action {at}",
        origin=origin,
        trust=Trust.COMMAND if origin is Origin.COMMAND else Trust.AGENT,
        said_at=at,
        target=receipt.id,
        statement=replace(receipt.statement, **wording),
    )


def folded(*claims):
    facts = resolve(claims, POLICIES, RetentionSettings(), 100)
    return [(fact.id, fact.statement.text, fact.status) for fact in facts]


MYSQL = said(1, "MySQL")


def test_a_later_switch_still_replaces_what_a_person_edited():
    edit = change(2, Act.EDIT, MYSQL, Origin.COMMAND, text="Orders live in MySQL.")
    assert folded(MYSQL, edit, said(3, "PostgreSQL", supersedes=True)) == [
        ("claim 1", "Orders live in MySQL.", "superseded"),
        ("claim 3", "PostgreSQL", "active"),
    ]


def test_an_edit_keeps_an_open_conflict():
    rival = said(2, "PostgreSQL")
    edit = change(3, Act.EDIT, rival, Origin.COMMAND, text="Postgres, surely.")
    assert folded(MYSQL, rival, edit)[1] == ("claim 2", "Postgres, surely.", "disputed")


def test_a_person_can_correct_the_name():
    edit = change(2, Act.EDIT, MYSQL, Origin.COMMAND, text="MariaDB", object="MariaDB")
    assert folded(MYSQL, edit, said(3, "MariaDB")) == [("claim 1", "MariaDB", "active")]


def test_a_persons_edit_outlasts_a_models_changes_before_and_after_it():
    claims = [
        change(2, Act.RETIRE, MYSQL, Origin.MODEL),
        change(3, Act.EDIT, MYSQL, Origin.COMMAND, text="Mine."),
        change(4, Act.EDIT, MYSQL, Origin.MODEL, text="The model's."),
        change(5, Act.RETIRE, MYSQL, Origin.MODEL),
    ]
    assert folded(MYSQL, *claims) == [("claim 1", "Mine.", "active")]


def test_a_repeat_stands_alone_if_its_target_never_arrives():
    assert folded(replace(said(2, "MySQL"), target=MYSQL.id)) == [("claim 2", "MySQL", "active")]


def test_the_order_of_arrival_does_not_matter():
    chance = random.Random(7)
    for _ in range(200):
        receipts = [said(at, chance.choice(["MySQL", "SQLite"])) for at in (1, 4, 7)]
        claims = receipts + [
            change(
                at,
                chance.choice([Act.STATE, Act.EDIT, Act.RETIRE, Act.APPROVE, Act.FORGET]),
                chance.choice(receipts),
                chance.choice([Origin.MODEL, Origin.COMMAND]),
                text=f"text {at}",
            )
            for at in (2, 3, 5, 6, 8, 9)
        ]
        facts = folded(*claims)
        assert facts == folded(*chance.sample(claims, len(claims)))
        assert [status for _, _, status in facts].count("active") <= 1
