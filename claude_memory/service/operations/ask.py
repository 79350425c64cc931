"""The operation that answers a question from the history, with citations."""

from dataclasses import asdict, dataclass, field, replace

from claude_memory.contracts.ask import ASK, AskResult, EvidenceJson
from claude_memory.errors import UsageError, UserError
from claude_memory.pipeline.llm import questions
from claude_memory.pipeline.llm.backend import LlmError, LlmRequest
from claude_memory.pipeline.llm.questions import Exchange
from claude_memory.pipeline.llm.worker import Worker
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.projects.exclusion import exclusion
from claude_memory.recall import corpora, evidence
from claude_memory.recall.filters import FilterArguments
from claude_memory.recall.presenter import Presenter, noted
from claude_memory.records.projects import View
from claude_memory.records.times import now
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.operations.search import parsed_query
from claude_memory.store import llm_queue, state
from claude_memory.store.connection import Db

MAX_QUESTION_CHARS = 2000
MAX_EARLIER = 3
EVIDENCE_SHARE = 0.7
"""Of model.request_tokens."""
USUAL_REPLY_TOKENS = 400

NO_ANSWER = "The history has no answer to this."
NO_MODEL = "No model is set, so this is the evidence alone: see model.backend."
CAPPED = "This is the evidence alone: a request would pass model.daily_tokens."


@dataclass(frozen=True, slots=True)
class _Thread:
    """The questions so far, and where they looked. The last one is kept for a follow-up."""

    since: str | None = None
    corpus: str | None = None
    project_id: int | None = None
    exchanges: list[tuple[str, str]] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)


@implements(ASK)
async def ask(
    memory: Memory,
    caller: Caller,
    *,
    question: str,
    corpus: str | None = None,
    since: str | None = None,
    follow_up: bool = False,
) -> AskResult:
    """Reword the question, search, and have the model answer. With none, give the evidence."""
    if not question.strip() or len(question) > MAX_QUESTION_CHARS:
        raise UsageError(f"question must have 1 to {MAX_QUESTION_CHARS:,} characters")
    question, view = redact(question), await memory.view(caller)
    thread = _Thread(project_id=None if view.everything else view.project_id)
    if follow_up:
        thread = await memory.database.read(_last_thread, thread.project_id)
    thread = replace(thread, since=since or thread.since, corpus=corpus or thread.corpus)
    try:
        result = await _answer(memory, caller, view, question, thread)
    except LlmError as error:
        raise UserError(f"the model gave no answer: {error}") from error
    if not caller.is_agent:
        said = result["answer"] or []
        exchange = (question, " ".join(statement["text"] for statement in said))
        thread = replace(
            thread,
            exchanges=[*thread.exchanges, exchange][-MAX_EARLIER:],
            cited=[id for statement in said for id in statement["cites"]],
        )
        await memory.database.write(state.put, state.LAST_ASK, asdict(thread))
    return result


async def _answer(
    memory: Memory, caller: Caller, view: View, question: str, thread: _Thread
) -> AskResult:
    earlier = [Exchange(*exchange) for exchange in thread.exchanges]
    worker = Worker(memory.database, memory.live_settings)

    async def reply_to(request: LlmRequest) -> str | None:
        if problem := memory.live_settings.error:  # The file may hold a new exclusion.
            raise UserError(problem)
        reply = await worker.call(request, request.tokens + USUAL_REPLY_TOKENS, model)
        return reply.text if reply else None

    def unanswered(found: list[EvidenceJson], why: str) -> AskResult:
        tokens = worker.tally.tokens
        return AskResult(answer=None, evidence=found, dropped=0, tokens=tokens, note=why)

    model, also = memory.settings.model, [exchange.question for exchange in earlier]
    # Before anything is spent, this also shows that the corpus and the time are valid.
    found = await _gather(memory, caller, view, question, also, thread)
    if model.backend == "off":
        return unanswered(found, NO_MODEL if found else NO_ANSWER)
    try:
        if (reply := await reply_to(questions.rewording_request(question, earlier))) is None:
            return unanswered(found, CAPPED)
        also = questions.read_rewordings(reply)
        found = await _gather(memory, caller, view, question, also, thread)
        reply = "{}"
        if found:
            reply = await reply_to(questions.answer_request(question, earlier, found, now()))
        if reply is None:
            return unanswered(found, CAPPED)
        answer, dropped = questions.read_statements(reply, found)
    except UsageError as error:
        raise UserError(f"the model's reply was refused: {error}") from error
    cited = {id for statement in answer for id in statement["cites"]}
    result = AskResult(
        answer=answer,
        evidence=[item for item in found if item["id"] in cited],
        dropped=dropped,
        tokens=worker.tally.tokens,
    )
    unproven = f"Left out for citing no evidence: {dropped} of the model's statements."
    return noted(result, None if answer else NO_ANSWER, unproven if dropped else None)


async def _gather(
    memory: Memory, caller: Caller, view: View, question: str, also: list[str], thread: _Thread
) -> list[EvidenceJson]:
    settings, query = memory.settings, await parsed_query(memory, question, also)

    def read(db: Db) -> list[EvidenceJson]:
        presenter = Presenter(db, view, caller.is_agent)
        saved = corpora.require(db, thread.corpus) if thread.corpus else None
        if saved:
            presenter = corpora.presenter_for(presenter, saved)
        scope = evidence.Scope(
            filters=FilterArguments(since=thread.since).resolved(db, presenter.view),
            corpus=saved,
            earlier_ids=thread.cited,
            hidden_projects=frozenset(
                llm_queue.excluded_projects(db, exclusion(settings.capture.exclude))
            ),
        )
        room = round(settings.model.request_tokens * EVIDENCE_SHARE)
        return evidence.gather(presenter, query, scope, room)

    return await memory.database.read(read)


def _last_thread(db: Db, project_id: int | None) -> _Thread:
    thread = _Thread(**state.get(db, state.LAST_ASK, {}))
    if not thread.exchanges or (thread.project_id != project_id and not thread.corpus):
        raise UserError("there is no earlier question here to continue")
    return thread
