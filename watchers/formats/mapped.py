"""Parses any JSON Lines log, by the field mapping of a `[[sources]]` table."""

from dataclasses import InitVar, dataclass, field

from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import prose, remember, string, texts
from claude_memory.watchers.parser import Parser, SkipReason

_MAX_SESSIONS = 100


@dataclass(frozen=True, kw_only=True)
class FieldMapping:
    """Where a record keeps each thing, as a path of keys such as `message.content`."""

    role: str
    text: str
    time: str = ""
    session: str = ""
    folder: str = ""
    project: str = ""
    """The folder of the records that name none."""
    user: tuple[str, ...] = ("user", "human")
    assistant: tuple[str, ...] = ("assistant",)
    skip: tuple[tuple[str, tuple[object, ...]], ...] = ()
    """Paths, each with the values that make a record be skipped."""


@dataclass(kw_only=True)
class Mapped(Parser):
    """Parser for a mapped log. Keys leave out the file's name, so rotation changes none."""

    mapping: InitVar[FieldMapping]
    named_session: str = ""
    folders: dict[str, str] = field(default_factory=dict)
    """By session, for logs that name a session's folder once."""
    history: str = ""
    """A digest of all the turns so far, which stands in for a missing time."""

    def __post_init__(self, mapping: FieldMapping) -> None:
        super().__post_init__()
        self._mapping = mapping

    def recognises(self, record: Json) -> bool:
        return bool(self._role(record) and texts(_find(record, self._mapping.text)))

    def feed(self, record: Json) -> SkipReason | None:
        mapping = self._mapping
        self._locate(record)
        for path, values in mapping.skip:
            if _find(record, path) in values:
                return f"skip.{path} matches"
        if not (role := self._role(record)):
            return f"no role at {mapping.role}"
        if role not in mapping.user + mapping.assistant:
            return f"the role {role[:30]!r} is in neither user nor assistant"
        content = _find(record, mapping.text)
        if not (text := prose(content)):
            return f"no text at {mapping.text}"
        self.set_time(_find(record, mapping.time))
        self.history = derive_id(self.history, role, text)
        scope = self.history if self.time_guessed else str(self.last_time)
        key = self.content_key(scope, self.named_session, self.folder, role, text)
        if role in mapping.user:
            return self.prompt(key, "", own_words(texts(content)))
        return self.reply(key, "", text)

    def _role(self, record: Json) -> str:
        return _label(_find(record, self._mapping.role)).lower()

    def _locate(self, record: Json) -> None:
        mapping = self._mapping
        if session := _label(_find(record, mapping.session)):
            self.session = self.named_session = session
        if folder := string(_find(record, mapping.folder)):
            remember(self.folders, self.named_session, folder, _MAX_SESSIONS)
        known = self.folders.get(self.named_session) or self.folders.get("")
        self.folder = self.cwd = known or mapping.project


def _label(value: object) -> str:
    return str(value) if isinstance(value, int) else string(value)


def _find(value: object, path: str) -> object:
    while path:
        if type(value) is dict and path in value:
            return value[path]
        step, _, path = path.partition(".")
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is list and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
        if not path:
            return value
    return None
