"""Distills a project's stack from its manifests, for `analyze`."""

import re
from functools import cache

from claude_memory.errors import UserError
from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.dependencies import READERS, Dependencies
from claude_memory.pipeline.distill.entities import Entity, find_entity
from claude_memory.records.claims import WHOLE_PROJECT, Statement
from claude_memory.records.text import one_line

MANIFEST_NAMES: tuple[str, ...] = (*READERS, *table("manifests")["markers"])
"""The paths to look for, in a repository or in one of its parts."""

CONFIDENCE = 0.8
MAX_QUOTED_CHARS = 160

_VERBS = {"uses_language": "is written in", "deployment_platform": "is deployed on"}


def statements_from_manifest(name: str, text: str) -> list[Statement]:
    """What the file at `name`, a path within the repository, says. An unknown file says nothing."""
    kind = next((kind for kind in MANIFEST_NAMES if f"/{name}".endswith(f"/{kind}")), None)
    if kind is None:
        return []
    text = text.removeprefix("\ufeff")
    part = name.removesuffix(kind).rstrip("/").rpartition("/")[2].lower().strip(".")
    found = _entities(name, kind, text)
    statements = []
    for entity, declared in found.items():
        predicate = _predicate(entity, found, is_marker=kind not in READERS)
        value = f"{entity.name} {declared.version}".rstrip()
        owner = f"The {part} part" if part else "The project"
        statements.append(
            Statement(
                predicate=predicate,
                object=value,
                text=f"{owner} {_VERBS.get(predicate, 'uses')} {value}.",
                quote=f"{name}: {_line_with(declared.key or declared.name, text)}".rstrip(": "),
                subject=part or WHOLE_PROJECT,
                confidence=CONFIDENCE,
            )
        )
    return statements


def _entities(name: str, kind: str, text: str) -> dict[Entity, Dependencies]:
    found: dict[Entity, Dependencies] = {}
    for declared in _read(name, kind, text):
        if entity := find_entity(_packages().get(declared.name.lower(), declared.name)):
            found.setdefault(entity, declared)
    return found


def _read(name: str, kind: str, text: str) -> list[Dependencies]:
    if kind not in READERS:
        return [Dependencies(table("manifests")["markers"][kind])]
    try:
        declared = list(READERS[kind](text))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} cannot be parsed: {error}") from error
    except (AttributeError, TypeError) as error:
        raise UserError(f"{name} is not laid out as a {kind} should be") from error
    return [entry for entry in declared if isinstance(entry.name, str)]


def _predicate(entity: Entity, found: dict[Entity, Dependencies], is_marker: bool) -> str:
    """The entity's predicate, or `uses_tool` if it is single-valued and the file is ambiguous."""
    match entity.predicate:
        case "uses_database":
            needed = [e for e in found if e.predicate == "uses_database" and found[e].needed]
            certain = needed == [entity]
        case "deployment_platform" | "auth_method":
            certain = is_marker
        case _:
            certain = True
    return entity.predicate if certain else "uses_tool"


def _line_with(key: str, text: str) -> str:
    """The first line that has the key as a word, or else the file's first line."""
    lines = [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]
    word = re.compile(rf"(?<![\w-]){re.escape(key)}(?![\w-])", re.IGNORECASE)
    return one_line(next(filter(word.search, lines), lines[0] if lines else ""), MAX_QUOTED_CHARS)


@cache
def _packages() -> dict[str, str]:
    packages = table("manifests")["packages"]
    return {package: name for name, known in packages.items() for package in known}
