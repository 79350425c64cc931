"""Parsers that list the dependencies in each kind of manifest, such as package.json."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from claude_memory.records.text import Json


@dataclass(frozen=True, slots=True)
class Dependencies:
    """One language, package or tool that a manifest declares."""

    name: str
    needed: bool = True
    """Whether it is a runtime dependency, and not optional or for development only."""
    version: str = ""
    key: str = ""
    """What to look for in the file, where that is not the name."""


Reader: TypeAlias = Callable[[str], Iterable[Dependencies]]

_REQUIREMENT = re.compile(r"\s*([A-Za-z][\w.-]*)")


def _package_json(text: str) -> Iterator[Dependencies]:
    data = json.loads(text)
    needed, optional = data.get("dependencies") or {}, data.get("devDependencies") or {}
    if "typescript" not in {*needed, *optional}:
        yield Dependencies("Node.js", key='"name"')
    if manager := data.get("packageManager"):
        yield Dependencies(manager.partition("@")[0], key="packageManager")
    yield from (Dependencies(name, key=f'"{name}":') for name in needed)
    yield from (Dependencies(name, needed=False, key=f'"{name}":') for name in optional)


def _composer_json(text: str) -> Iterator[Dependencies]:
    data = json.loads(text)
    yield Dependencies("PHP")
    yield from map(Dependencies, data.get("require") or {})
    yield from (Dependencies(name, needed=False) for name in data.get("require-dev") or {})


def _pyproject(text: str) -> Iterator[Dependencies]:
    data = tomllib.loads(text)
    project, tools = data.get("project", {}), data.get("tool", {})
    poetry = tools.get("poetry", {})
    yield Dependencies("Python")
    yield from _requirements([*project.get("dependencies", ()), *poetry.get("dependencies", ())])
    groups = [
        *project.get("optional-dependencies", {}).values(),
        *data.get("dependency-groups", {}).values(),
        *(group.get("dependencies", ()) for group in poetry.get("group", {}).values()),
    ]
    for group in groups:
        yield from _requirements(group, needed=False)
    yield from (Dependencies(name, needed=False, key=f"tool.{name}") for name in tools)


def _pipfile(text: str) -> Iterator[Dependencies]:
    data = tomllib.loads(text)
    yield Dependencies("Python")
    yield from _requirements(data.get("packages", ()))
    yield from _requirements(data.get("dev-packages", ()), needed=False)


def _requirements_txt(text: str) -> Iterator[Dependencies]:
    yield Dependencies("Python")
    yield from _requirements(line for line in text.splitlines() if "# via" not in line)


def _requirements(lines: Iterable[object], needed: bool = True) -> Iterator[Dependencies]:
    for line in lines:
        if isinstance(line, str) and (requirement := _REQUIREMENT.match(line)):
            yield Dependencies(requirement[1], needed)


def _cargo(text: str) -> Iterator[Dependencies]:
    data = tomllib.loads(text)
    crates: Json = data.get("workspace", {}).get("dependencies", {}) | data.get("dependencies", {})
    yield Dependencies("Rust", key="edition")
    for name, crate in crates.items():
        yield Dependencies(name, needed=not (isinstance(crate, dict) and crate.get("optional")))


def _go_mod(text: str) -> Iterator[Dependencies]:
    version = re.search(r"^go (\d+\.\d+)", text, re.MULTILINE)
    yield Dependencies("Go", version=version[1], key=version[0]) if version else Dependencies("Go")
    for line in text.splitlines():
        if "// indirect" not in line and (module := re.match(r"\s*(?:require )?(\S+) v\d", line)):
            path = re.sub(r"/v\d+$", "", module[1])
            yield Dependencies(path.rpartition("/")[2], key=path)


def _by_pattern(implied: str, pattern: str) -> Reader:
    """A reader that takes each match of `pattern` outside a comment as a name.

    It serves the formats that cannot be parsed cheaply. `implied` lists the names that the file's
    mere presence gives.
    """

    def read(text: str) -> Iterator[Dependencies]:
        yield from map(Dependencies, filter(None, implied.split(",")))
        for line in map(str.strip, text.splitlines()):
            if not line.startswith(("#", "//", "<!--")) and (found := re.match(pattern, line)):
                yield Dependencies(found[1], key=line)

    return read


_compose = _by_pattern("Docker Compose", r"""image: *["']?(?:[\w.-]+/)*([\w-]+)""")
_gradle = _by_pattern("Gradle", r"""\w+[ (]+["'][\w.-]+:([\w-]+)""")

READERS: dict[str, Reader] = {
    "package.json": _package_json,
    "composer.json": _composer_json,
    "pyproject.toml": _pyproject,
    "Pipfile": _pipfile,
    "requirements.txt": _requirements_txt,
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
    "Gemfile": _by_pattern("Ruby", r"""gem +["']([\w-]+)"""),
    "mix.exs": _by_pattern("Elixir", r"\{:(\w+),"),
    "pubspec.yaml": _by_pattern("Dart", r"sdk: *(flutter)"),
    "Package.swift": _by_pattern("Swift", r"import (SwiftUI)"),
    "pom.xml": _by_pattern("Java,Maven", r"<artifactId>([\w.-]+)"),
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
    "compose.yaml": _compose,
    "compose.yml": _compose,
    "docker-compose.yaml": _compose,
    "docker-compose.yml": _compose,
    "prisma/schema.prisma": _by_pattern("Prisma", r'provider *= *"(\w+)"'),
    "config/database.yml": _by_pattern("", r"adapter: *(\w+)"),
}
