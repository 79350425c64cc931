"""What one request is about, and the ticket by which its answer is checked."""

from dataclasses import dataclass

from claude_memory.pipeline.llm.listing import Known
from claude_memory.pipeline.llm.modes import Mode
from claude_memory.pipeline.llm.talk import Excerpt
from claude_memory.records.ids import SHORT_ID, derive_id
from claude_memory.records.messages import Message


@dataclass(frozen=True, slots=True, kw_only=True)
class Ticket:
    """The ids of what a request showed. It holds no text, so it can be stored until the answer."""

    project_id: int
    turns: tuple[str, ...]
    """The turns that count as read once it is answered, shown or not."""
    messages: tuple[str, ...]
    """Those shown. A message's number in the request is its place here, counted from 1."""
    facts: tuple[str, ...]
    summarized: tuple[str, ...] = ()
    """For each session that a summary was asked for, the id of its last turn."""
    round: int = 0
    """Tells two consolidations of the same facts apart."""

    @property
    def id(self) -> str:
        return derive_id(self.round, *self.turns, *self.messages, *self.facts)[:SHORT_ID]

    @property
    def is_consolidation(self) -> bool:
        return not self.turns


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    """Talk of one project, oldest session first, with its memory. With no talk, a consolidation."""

    project_id: int
    mode: Mode
    turns: tuple[Message, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    memory: tuple[Known, ...] = ()
    summarized: tuple[Message, ...] = ()
    """The last turn of each session that is to be summarized."""
    round: int = 0

    @property
    def talk_tokens(self) -> int:
        return sum(excerpt.tokens for excerpt in self.excerpts)

    @property
    def is_silent(self) -> bool:
        """Its turns are all chores, so there is nothing to ask."""
        return bool(self.turns) and not self.excerpts

    @property
    def ticket(self) -> Ticket:
        return Ticket(
            project_id=self.project_id,
            turns=tuple(turn.id for turn in self.turns),
            messages=tuple(excerpt.message.id for excerpt in self.excerpts),
            facts=tuple(known.fact.id for known in self.memory),
            summarized=tuple(turn.id for turn in self.summarized),
            round=self.round,
        )
