"""The limits on calling a model: the tokens spent today, and the backoff after a failure."""

from dataclasses import dataclass

from claude_memory.records.ids import derive_id
from claude_memory.records.times import DAY, Millis
from claude_memory.settings import ModelSettings
from claude_memory.store import state
from claude_memory.store.connection import Db

_SPEND = "model.spend"
_HOLD = "model.hold"
_RATION = "model.ration"


@dataclass(frozen=True, slots=True)
class Hold:
    """A backoff: why the model is not being called, and until when. Its fields are stored."""

    problem: str
    until: Millis | None = None
    """None: until a person acts."""
    failures: int = 1
    """In a row."""
    retry_at: Millis = 0
    """The time that the server named. Not even `distill` calls before it."""


def spent(db: Db, at: Millis) -> int:
    """The tokens of the UTC day that `at` is in."""
    day, tokens = state.get(db, _SPEND, (0, 0))
    return int(tokens) if day == at // DAY else 0


def spend(db: Db, tokens: int, at: Millis) -> None:
    """Add to the day's tokens. A negative number returns what was reserved and not used."""
    state.put(db, _SPEND, (at // DAY, max(spent(db, at) + tokens, 0)))


def rationed_until(db: Db) -> Millis:
    """When the recent requests about new talk would have ended, at one in each period."""
    return int(state.get(db, _RATION, 0))


def use_ration(db: Db, at: Millis, period: Millis, burst: int) -> None:
    """Count one request. At most `burst` are remembered, so that a busy hour is soon made up."""
    state.put(db, _RATION, min(max(rationed_until(db), at) + period, at + burst * period))


def hold(db: Db, model: ModelSettings) -> Hold | None:
    """The current hold. It ends when the settings name another model, address or key."""
    held_for, fields = state.get(db, _HOLD, ("", {}))
    return Hold(**fields) if held_for == _identity(model) else None


def put_hold(db: Db, model: ModelSettings, new: Hold) -> None:
    state.put(db, _HOLD, (_identity(model), new))


def lift_hold(db: Db) -> None:
    state.remove(db, _HOLD)


def _identity(model: ModelSettings) -> str:
    return derive_id(model.backend, model.name, model.base_url, model.api_key_env, model.command)
