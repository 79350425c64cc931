"""Chooses and shortens the messages of a session that a model is shown."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from claude_memory.pipeline.distill.english.prose import split_sentences
from claude_memory.pipeline.llm import signals
from claude_memory.pipeline.llm.passages import GAP, paragraphs_of, passages_of
from claude_memory.records.messages import REJECTED, Message, Role, Via
from claude_memory.records.text import count_tokens, one_line

TURN_TOKENS = 110
TEACHING_TURN_TOKENS = 400
"""A long turn may pass TURN_TOKENS, up to this, for its sentences that have a cue."""
PASTE_TOKENS = 40
MAX_PASTES = 2
REPLY_TOKENS = 20
ANSWERED_REPLY_TOKENS = 50
"""Of a reply that the turn accepts or corrects, and cannot be understood without."""
KEPT_REPLY_TOKENS = 200
"""Of the replies around a request to write something down."""
FINDING_TOKENS = 70
CALL_TOKENS = 30
WRITTEN_TOKENS = 150
MAX_WRITTEN = 2
LABEL_TOKENS = 3
SHORT_TURN_CHARS = 40

_DECORATION = re.compile(r"\*\*|^#{1,6} |[-=_─━│┌┐└┘├┤┬┴┼|]{3,}", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A message, and as much of it as is sent, on one line."""

    message: Message
    text: str

    @property
    def tokens(self) -> int:
        return count_tokens(self.text) + LABEL_TOKENS


@dataclass(frozen=True, slots=True)
class Exchange:
    """A typed turn with what is shown for it. A chore shows nothing of its own."""

    turn: Message
    excerpts: tuple[Excerpt, ...]

    @property
    def tokens(self) -> int:
        return sum(excerpt.tokens for excerpt in self.excerpts)


def exchanges_of(
    talk: Sequence[Message], wanted: Collection[str], seen: set[str], *, outcome: bool
) -> Iterator[Exchange]:
    """One exchange for each wanted turn of a session, in order.

    `seen` holds the long turns that have been shown, and is kept up to date: a repeat is left out.
    With `outcome`, the session's last reply is shown too, for a summary.
    """
    prompts = [place for place, message in enumerate(talk) if message.role is Role.USER]
    for previous, place, following in zip(
        [-1, *prompts], prompts, [*prompts[1:], len(talk)], strict=False
    ):
        if (turn := talk[place]).id not in wanted:
            continue
        before, after = talk[previous + 1 : place], talk[place + 1 : following]
        was_asked = previous >= 0 and _asks_to_keep(talk[previous])
        is_shown = not signals.is_chore(turn.text) and turn.text not in seen
        if len(turn.text) > SHORT_TURN_CHARS:
            seen.add(turn.text)
        room = KEPT_REPLY_TOKENS if was_asked else _room_for_reply(turn) * is_shown
        excerpts = [*_of_assistant(before, room), *([_of_person(turn)] if is_shown else [])]
        if following == len(talk):
            room = KEPT_REPLY_TOKENS if _asks_to_keep(turn) else FINDING_TOKENS * outcome
            excerpts += _of_assistant(after, room)
        yield Exchange(turn, tuple(excerpt for excerpt in excerpts if excerpt.text))


def _asks_to_keep(turn: Message) -> bool:
    is_short = count_tokens(turn.text) <= TURN_TOKENS
    return turn.typed and is_short and bool(signals.ASKS_TO_KEEP.search(turn.text))


def _room_for_reply(turn: Message) -> int:
    if _asks_to_keep(turn):
        return KEPT_REPLY_TOKENS
    if len(turn.text) <= SHORT_TURN_CHARS or signals.looks_like_correction(turn.text):
        return ANSWERED_REPLY_TOKENS
    return REPLY_TOKENS


def _of_person(turn: Message) -> Excerpt:
    passages = passages_of(turn)
    sentences = [[] if passage.pasted else _sentences(passage.text) for passage in passages]
    kept = _worth_showing([sentence for some in sentences for sentence in some])
    parts: list[str] = []
    pastes = 0
    for passage, own in zip(passages, sentences, strict=True):
        if passage.pasted:
            pastes += 1
            room = PASTE_TOKENS * (1 if kept else 2)
            text = _ends(_plain(passage.text), room) if pastes <= MAX_PASTES else ""
            parts.append(f"<paste>{text}</paste>" if text else GAP)
        parts += (_ends(sentence, TURN_TOKENS) if sentence in kept else GAP for sentence in own)
    return Excerpt(turn, _joined(parts))


def _worth_showing(sentences: list[str]) -> set[str]:
    """Those with a cue, then those nearest to the start and the end, where the point usually is."""
    last = len(sentences) - 1
    by_edge = sorted(range(len(sentences)), key=lambda place: min(place, last - place))
    ordered = [sentences[place] for place in by_edge]
    kept = set(ordered[:2])
    spent = sum(min(count_tokens(sentence), TURN_TOKENS) for sentence in kept)
    for candidates, limit in (
        (filter(signals.TEACHING.search, ordered), TEACHING_TURN_TOKENS),
        (iter(ordered), TURN_TOKENS),
    ):
        for sentence in candidates:
            if sentence not in kept and spent + count_tokens(sentence) <= limit:
                kept.add(sentence)
                spent += count_tokens(sentence)
    return kept


def _of_assistant(stretch: Sequence[Message], room: int) -> list[Excerpt]:
    """What is shown of the stretch between two turns.

    That is the last finding, lines added to an instruction file, `room` tokens of the last reply,
    and a call that the person rejected.
    """
    replies = [m for m in stretch if m.role is Role.ASSISTANT and m.via is Via.DIRECT]
    shown: dict[str, list[str]] = {}
    if found := _last_finding(replies):
        shown[found.message.id] = [found.text]
    for written in [m for m in stretch if m.work][-MAX_WRITTEN:]:
        lines = "\n".join(passage.text for passage in passages_of(written))
        shown[written.id] = [_start(_plain(lines), WRITTEN_TOKENS)]
    if replies and room:
        text = _plain("\n".join(passage.text for passage in passages_of(replies[-1])))
        parts = shown.setdefault(replies[-1].id, [])
        if count_tokens(text) <= room + sum(map(count_tokens, parts)):
            parts[:] = [text]
        else:
            parts.append(_ends(text, room) if room >= FINDING_TOKENS else _end(text, room))
    if room and stretch and (last := stretch[-1]).tool and last.text.endswith(REJECTED):
        call = _plain(f"{last.tool.name} {last.tool.target}")
        shown[last.id] = [] if signals.GIVES_ORDERS.search(call) else [_ends(call, CALL_TOKENS)]
    return [Excerpt(m, _joined(shown[m.id])) for m in stretch if m.id in shown]


def _last_finding(replies: Sequence[Message]) -> Excerpt | None:
    for cue, tokens in ((signals.FINDING, FINDING_TOKENS), (signals.CARRIED_OUT, REPLY_TOKENS)):
        for reply in (r for r in reversed(replies) if cue.search(r.text)):
            own = "\n\n".join(p.text for p in passages_of(reply) if not p.pasted)
            paragraphs = paragraphs_of(own)
            for place, paragraph in enumerate(paragraphs):
                if found := cue.search(paragraph):
                    # A heading such as "Root cause" has its matter in the next paragraph.
                    line = paragraph[paragraph.rfind("\n", 0, found.start()) + 1 :]
                    text = _plain("\n".join([line, *paragraphs[place + 1 : place + 3]]))
                    return Excerpt(reply, _start(text, tokens))
    return None


def _sentences(text: str) -> list[str]:
    lines = filter(None, map(_plain, text.split("\n")))
    return [sentence for line in lines for sentence in split_sentences(line)]


def _plain(text: str) -> str:
    """On one line, so that no text can pass for another message's label."""
    return one_line(_DECORATION.sub(" ", text).replace("<paste>", "").replace("</paste>", ""))


def _joined(parts: list[str]) -> str:
    return re.sub(rf"(?:{re.escape(GAP)} )+(?={re.escape(GAP)})", "", " ".join(parts))


def _chars(text: str, tokens: int) -> int:
    return len(text) * tokens // max(count_tokens(text), 1)


def _start(text: str, tokens: int) -> str:
    if (chars := _chars(text, tokens)) >= len(text):
        return text
    return f"{text[:chars].rpartition(' ')[0] or text[:chars]} {GAP}"


def _end(text: str, tokens: int) -> str:
    if (chars := _chars(text, tokens)) >= len(text):
        return text
    return f"{GAP} {text[-chars:].partition(' ')[2] or text[-chars:]}"


def _ends(text: str, tokens: int) -> str:
    if count_tokens(text) <= tokens:
        return text
    return _joined([_start(text, tokens // 2), _end(text, tokens // 2)])
