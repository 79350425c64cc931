"""Builds claims from messages, with the local distiller and from observed commands."""

from collections.abc import Iterable, Iterator, Sequence

from claude_memory.pipeline.distill.local import distill_turn
from claude_memory.pipeline.distill.project_commands import observed_commands
from claude_memory.pipeline.distill.written import asks_to_write_down, read_added_lines
from claude_memory.records.claims import By, Claim, Origin, Scope, Statement, Trust
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Role, ToolKind, Via
from claude_memory.records.projects import GLOBAL
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause
from claude_memory.records.work import WorkKind, work_body


def local_claims(
    messages: Iterable[Message],
    replies: dict[str, Message | None],
    now: Millis,
    pauses: Sequence[Pause] = (),
) -> list[Claim]:
    """`replies` holds what the assistant last said in each session, and is kept up to date.

    Under `request_key`, it also holds what the user last typed there.
    """
    claims: list[Claim] = []
    for message in messages:
        if message.work:
            claims += _written_down(message, replies.get(request_key(message.session_id)), now)
        if message.via not in (Via.DIRECT, Via.HEADLESS):
            continue
        if message.role is Role.TOOL:
            claims += _observed(message, now)
        elif message.role is Role.ASSISTANT:
            replies[message.session_id] = message
        else:
            if message.typed:
                replies[request_key(message.session_id)] = message
                answered = _answered_by(message, replies.get(message.session_id), pauses)
                claims += [
                    claim_from(message, said, By.USER, Trust.TYPED, Origin.LOCAL, now)
                    for said in distill_turn(message.own_words(), answered)
                ]
            replies[message.session_id] = None
    return claims


def request_key(session_id: str) -> str:
    return f"request in {session_id}"


def claim_from(
    message: Message, said: Statement, by: By, trust: Trust, origin: Origin, now: Millis
) -> Claim:
    """A claim with a message behind it. The same statement from it is always the same claim."""
    # A session's runs of one command are one claim, however many there are.
    evidence = message.session_id if by is By.OBSERVED else message.id
    return Claim(
        id=derive_id(evidence, origin, *identity_of(said)),
        project_id=home_of(said, message.project_id),
        statement=said,
        by=by,
        trust=trust,
        origin=origin,
        said_at=message.at,
        learned_at=now,
        message_id=message.id,
        session_id=message.session_id,
        branch=message.branch,
    )


def identity_of(said: Statement) -> tuple[str, ...]:
    return said.subject, said.predicate, said.object, said.polarity, said.scope


def home_of(said: Statement, project_id: int) -> int:
    return GLOBAL if said.scope is Scope.GLOBAL else project_id


def _answered_by(turn: Message, reply: Message | None, pauses: Sequence[Pause]) -> str:
    """After a pause, a "yes" may answer something that was never stored."""
    if reply is None or any(reply.at < pause.start <= turn.at for pause in pauses):
        return ""
    return reply.text


def _observed(message: Message, now: Millis) -> Iterator[Claim]:
    if (tool := message.tool) and tool.kind is ToolKind.RUN and not tool.failed:
        for said in observed_commands(tool.target):
            yield claim_from(message, said, By.OBSERVED, Trust.AGENT, Origin.LOCAL, now)


def _written_down(record: Message, request: Message | None, now: Millis) -> Iterator[Claim]:
    """The lines that the agent added to an instruction file, if the user had just asked for it."""
    work = record.work
    if not (work and work.kind is WorkKind.INSTRUCTION):
        return
    if request and asks_to_write_down(request.own_words()):
        for said in read_added_lines(work_body(work, record.text)):
            yield claim_from(record, said, By.AGENT, Trust.AGENT, Origin.LOCAL, now)
