"""Read files as the pipeline would, into a small model of the store."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import orjson

from claude_memory.watchers.builtin import built_in_sources

SAMPLES = Path(__file__).parent.parent / "samples" / "transcripts"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())["files"]
MACOS_STATE = "Library/Application Support" if sys.platform == "darwin" else ""
VS_CODE = f"{MACOS_STATE or '.config'}/Code/User"
HOMES = {
    "claude_code": ".claude",
    "codex": ".codex",
    "gemini": ".gemini",
    "copilot": ".copilot",
    "pi": ".pi/agent",
    "cursor": ".cursor",
    "opencode": ".local/share/opencode",
    "antigravity": ".gemini/antigravity",
    "copilot_chat": VS_CODE,
    "cline": ".cline",
    "cline_tasks": f"{VS_CODE}/globalStorage/saoudrizwan.claude-dev",
    "roo": f"{VS_CODE}/globalStorage/rooveterinaryinc.roo-cline",
    "kilo": ".local/share/kilo",
    "kilo_tasks": f"{VS_CODE}/globalStorage/kilocode.kilo-code",
    "hermes": ".hermes",
    "openclaw": ".openclaw",
    "openclaw_files": ".openclaw",
    "qwen": ".qwen",
    "kiro": ".kiro",
    "kiro_database": f"{MACOS_STATE or '.local/share'}/kiro-cli",
}
OPENCODE_SCHEMA = """
    CREATE TABLE IF NOT EXISTS session (
        id TEXT PRIMARY KEY, parent_id, directory, title, revert, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (
        id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (
        id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
"""
OPENCODE_2_SCHEMA = """
    CREATE TABLE IF NOT EXISTS session_v2 (
        id TEXT PRIMARY KEY, parent_id, directory, title, revert, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS session_message (
        id TEXT PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
"""
SCHEMAS = {
    "opencode.db": OPENCODE_SCHEMA,
    "opencode-v2.db": OPENCODE_2_SCHEMA,
    "opencode-upgraded.db": OPENCODE_SCHEMA + OPENCODE_2_SCHEMA,
}


def source_named(name):
    return next(source for source in built_in_sources() if source.name == name)


def lines_of(*records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def records_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def open_opencode(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, isolation_level=None, timeout=0)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
    database.executescript(SCHEMAS[path.name])
    return database


def sample_rows(database_path):
    name = database_path.stem.replace("opencode", "rows")
    return records_in(database_path.with_name(f"{name}.jsonl"))


def put_rows(database, rows):
    for row in rows:
        values = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in row.items()}
        table, names = values.pop("table"), ", ".join(values)
        marks = ", ".join("?" * len(values))
        database.execute(
            f"INSERT INTO {table} ({names}) VALUES ({marks})"
            f" ON CONFLICT DO UPDATE SET ({names}) = ({marks})",
            2 * list(values.values()),
        )


def install_samples(home, agent):
    folder = home / HOMES[agent]
    shutil.copytree(
        SAMPLES / agent, folder, ignore=shutil.ignore_patterns("_*"), dirs_exist_ok=True
    )
    for dump in (SAMPLES / agent).rglob("*.sql"):
        path = folder / dump.relative_to(SAMPLES / agent).with_suffix("")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"BEGIN; {dump.read_text()} COMMIT;")
    if agent == "opencode":
        for name in SCHEMAS:
            with closing(open_opencode(folder / name)) as database:
                put_rows(database, sample_rows(folder / name))
    return folder


class Memory:
    """Keeps the first entry for each key, unless that was a fork's copy."""

    def __init__(self, source):
        self.source = source
        self.cursors, self.entries, self.titles = {}, {}, {}
        self.rewinds = set()
        self.skipped = 0

    def read(self, *paths):
        for path in map(str, paths):
            for reading in self.source.read(path, self.cursors.get(path)):
                self.keep(reading)
            assert reading.cursor.signature is not None
        return self

    def read_all(self):
        return self.read(*sorted(path for path, _ in self.source.scan([])))

    def keep(self, reading):
        cursor = reading.cursor
        self.cursors[cursor.path] = replace(cursor, state=orjson.loads(orjson.dumps(cursor.state)))
        self.skipped = cursor.skipped
        for entry in reading.entries:
            held = self.entries.get(entry.key)
            if held is None or entry.revised or (held.replayed and not entry.replayed):
                self.entries[entry.key] = entry
        self.rewinds.update(reading.rewinds)
        self.titles |= {title.session_id: title.text for title in reading.titles}

    def of(self, role):
        return [entry for entry in self.entries.values() if entry.role == role]

    @property
    def typed(self):
        return [entry.text for entry in self.of("user")]

    @property
    def tools(self):
        return [(e.tool.kind, e.tool.target, e.tool.failed, e.text) for e in self.of("tool")]

    @property
    def rewound(self):
        return [
            entry.text
            for entry in self.of("user")
            if any(
                entry.session_id == r.session_id
                and entry.position >= r.position
                and entry.at < r.at
                for r in self.rewinds
            )
        ]


def parse(agent, *records, name="session.jsonl"):
    source = source_named(agent)
    return Memory(source).read(write(source.root / name, lines_of(*records)))
