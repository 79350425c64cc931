"""Corpora: saved searches. One is run each time that it is used, so it is always current."""

from dataclasses import asdict, dataclass, replace

from claude_memory.errors import UserError
from claude_memory.recall.filters import FilterArguments
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.results import best_messages
from claude_memory.recall.search.query import Query, parse
from claude_memory.records.projects import View
from claude_memory.records.times import now
from claude_memory.store import candidates, projects, state
from claude_memory.store.candidates import Filters
from claude_memory.store.connection import Db

MAX_MESSAGES = 500
"""A corpus holds the best matches of its query, or the latest that pass its filters."""
MAX_RANKED = 20 * MAX_MESSAGES

_CORPORA = "corpora"


@dataclass(frozen=True, slots=True)
class SavedSearch:
    """A query with its filters. A time such as `2w` stays relative."""

    query: str
    filters: FilterArguments
    project_id: int | None
    """None for every project."""


def load_all(db: Db) -> dict[str, SavedSearch]:
    return {
        name: SavedSearch(**fields | {"filters": FilterArguments(**fields["filters"])})
        for name, fields in sorted(state.get(db, _CORPORA, {}).items())
    }


def require(db: Db, name: str) -> SavedSearch:
    if saved := load_all(db).get(name):
        return saved
    raise UserError(f"there is no corpus {name!r}: `claude-memory corpus list` lists them")


def save(db: Db, name: str, search: SavedSearch) -> None:
    state.put(db, _CORPORA, state.get(db, _CORPORA, {}) | {name: asdict(search)})


def remove(db: Db, name: str) -> None:
    require(db, name)
    state.put(db, _CORPORA, {k: v for k, v in state.get(db, _CORPORA).items() if k != name})


def view_of(db: Db, search: SavedSearch) -> View:
    """Its project, or the one into which that has since been merged."""
    if search.project_id is None:
        return View(everything=True)
    project_id = projects.merged(db).get(search.project_id, search.project_id)
    return View(projects.load(db).get(project_id))


def presenter_for(presenter: Presenter, search: SavedSearch) -> Presenter:
    """A person sees the corpus from anywhere. An agent sees no more than its own view has."""
    own = view_of(presenter.db, search)
    if not presenter.is_agent or presenter.view.everything:
        return replace(presenter, view=own)
    if own.everything or own.project_id == presenter.view.project_id:
        return presenter
    raise UserError("that corpus belongs to another project")


def members(presenter: Presenter, search: SavedSearch) -> list[int]:
    filters = search.filters.resolved(presenter.db, presenter.view)
    return best_messages(presenter, parse(search.query, now()), filters, MAX_MESSAGES)


def best_within(
    presenter: Presenter, search: SavedSearch, query: Query, filters: Filters
) -> list[int]:
    """The corpus's messages that match a further query and filters, the best first."""
    held = members(presenter, search)
    if not query.text.strip() and not filters:
        return held
    sessions = {message.session_id for message in candidates.messages_at(presenter.db, held)}
    if filters.sessions is not None:
        sessions.intersection_update(filters.sessions)
    ranked = best_messages(
        presenter, query, replace(filters, sessions=sorted(sessions)), MAX_RANKED
    )
    return list(filter(set(held).__contains__, ranked))
