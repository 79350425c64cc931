"""The tables of config.toml, each with its keys, their types and their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from claude_memory.records.predicates import POLICIES, PredicatePolicy
from claude_memory.records.text import Json

Days = Annotated[int, range(1_000_000)]


@dataclass(frozen=True)
class CaptureSettings:
    """The `[capture]` table: which folders are left out, and whether agents' notes are read."""

    exclude: tuple[str, ...] = ()
    notes: bool = True


@dataclass(frozen=True)
class BriefSettings:
    """The `[brief]` table: the size of the brief at session start."""

    tokens: int = 1000


@dataclass(frozen=True)
class SearchSettings:
    """The `[search]` table: semantic search, and whether agents may search every project."""

    semantic: bool = False
    model: str = "Xenova/all-MiniLM-L6-v2"
    all_projects: bool = False


@dataclass(frozen=True)
class CodeSettings:
    """The `[code]` table: whether agents get the outline tool."""

    tool: bool = False


@dataclass(frozen=True)
class HookSettings:
    """The `[hooks]` table: what hooks may add in the middle of a conversation."""

    when_facts: bool = True
    on_failure: bool = True
    on_prompt: bool = False
    on_file_read: bool = False
    extract_on_stop: bool = False


@dataclass(frozen=True)
class RetentionSettings:
    """The `[retention]` table: how many days things are kept. Zero keeps them for ever."""

    proposed_days: Days = 14
    disputed_days: Days = 30
    routine_days: Days = 30
    history_days: Days = 0


@dataclass(frozen=True)
class ModelSettings:
    """The `[model]` table: the language model that distills facts, and its limits."""

    backend: Literal["off", "claude", "anthropic", "openai"] = "off"
    name: str = ""
    base_url: str = ""
    api_key_env: str = ""
    command: str = ""
    daily_tokens: int = 200_000
    timeout_seconds: Annotated[int, range(1, 86_401)] = 120
    request_tokens: Annotated[int, range(2500, 200_001)] = 11_000
    idle_seconds: int = 600
    summaries: bool = True
    mode: str = "code"


@dataclass(frozen=True)
class HttpSettings:
    """The `[http]` table: the loopback port."""

    enabled: bool = False
    port: Annotated[int, range(65536)] = 8765


@dataclass(frozen=True)
class SyncSettings:
    """The `[sync]` table: what is kept from the other machines, and not taken from them."""

    facts_only: bool = False
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class TeamSettings:
    """The `[team]` table: which repositories are shared by rule, and whether facts await review."""

    share: tuple[str, ...] = ()
    review: bool = False


@dataclass(frozen=True)
class NotifySettings:
    """The `[notify]` table: where notifications go, and whether they may quote facts."""

    urls: tuple[str, ...] = field(default=(), repr=False)
    fact_text: bool = False


@dataclass(frozen=True)
class Settings:
    """All the settings of one profile at one moment, and the paths that follow from them."""

    data: Path
    config_file: Path
    capture: CaptureSettings = CaptureSettings()
    brief: BriefSettings = BriefSettings()
    search: SearchSettings = SearchSettings()
    code: CodeSettings = CodeSettings()
    hooks: HookSettings = HookSettings()
    retention: RetentionSettings = RetentionSettings()
    model: ModelSettings = ModelSettings()
    http: HttpSettings = HttpSettings()
    sync: SyncSettings = SyncSettings()
    team: TeamSettings = TeamSettings()
    notify: NotifySettings = NotifySettings()
    predicates: Mapping[str, PredicatePolicy] = field(default_factory=lambda: POLICIES)
    sources: tuple[Json, ...] = ()
    """The `[[sources]]` tables. The watchers check them, so that a wrong one stops no other."""

    @property
    def database(self) -> Path:
        return self.data / "memory.db"

    @property
    def sync_file(self) -> Path:
        return self.data / "sync.json"

    @property
    def team_file(self) -> Path:
        return self.data / "team.json"

    @property
    def backups(self) -> Path:
        return self.data / "backups"

    @property
    def log_file(self) -> Path:
        return self.data / "logs" / "service.jsonl"


TABLES: Mapping[str, Any] = {f.name: f.type for f in fields(Settings) if is_dataclass(f.type)}
SECRET_SETTINGS = (("notify", "urls"),)
"""Lists whose values are never shown."""
