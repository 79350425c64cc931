"""A profile in memory, to test what passes between machines without starting processes."""

import io
import json
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import count

from claude_memory.corrections.purge import apply_tombstones
from claude_memory.pipeline.distill.claims import local_claims
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.identity import ensure_parts, ensure_project, group_tombstone_ids
from claude_memory.projects.locate import is_gone
from claude_memory.records.facts import Status
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Role
from claude_memory.records.projects import RepoLocation, View
from claude_memory.records.times import DAY, now
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.service.export import write_export
from claude_memory.settings import CaptureSettings, load_settings
from claude_memory.store import facts, messages, projects
from claude_memory.store.connection import transaction
from claude_memory.store.database import empty_store
from claude_memory.transfer.detect import ImportRequest, prepare_import
from tests.support.teardown import AT_TEARDOWN

NOW = now() + DAY
START = NOW - 5 * DAY
SHOP = RepoLocation("/elsewhere/shop", "/elsewhere/shop/.git", "example.com/team/shop", "c0ffee")

_numbers = count()


class Machine:
    def __init__(self, home, exclude=()):
        self.home = home
        self.db = empty_store()
        AT_TEARDOWN.callback(self.db.close)
        self.settings = replace(load_settings(), capture=CaptureSettings(tuple(exclude)))

    def project(self, place):
        return ensure_project(self.db, place.root, place, is_gone).id

    def hear(self, text, second=0, place=SHOP, learned=NOW, **fields):
        """Store a turn as capture would. The same text at the same second is the same message."""
        id = derive_id(text, second)
        fields = {"session_id": "one", "role": Role.USER, "at": START + second * 1000, **fields}
        origin = ensure_parts(self.db, {place.root: place}, is_gone)[place.root].id
        message = Message(
            id=id,
            source="claude_code",
            source_id=id,
            project_id=origin,
            text=text,
            position=second,
            **fields,
        )
        with self.unit() as work:
            work.add_claims(local_claims(work.add_messages([message]), {}, learned))
        return message

    def bury(self, *stones):
        with self.unit() as work:
            apply_tombstones(work, stones)

    def purge(self, place, at):
        names = group_tombstone_ids(self.db, ensure_project(self.db, place.root, place, is_gone))
        self.bury(*(Tombstone(TombstoneKind.PROJECT, name, at) for name in names))

    def merge(self, source, target):
        source, target = self.project(source), self.project(target)
        if source != target:
            with self.unit() as work:
                work.merge_projects(source, target)

    def add_claims(self, new):
        with self.unit() as work:
            work.add_claims(new)

    @contextmanager
    def unit(self, now=NOW):
        with transaction(self.db), UnitOfWork(self.db, self.settings, now) as work:
            yield work

    def export(self):
        out = io.BytesIO()
        write_export(self.db, None, out)
        return out.getvalue()

    def records(self, *types):
        found = map(json.loads, self.export().splitlines())
        return [record for record in found if record["type"] in types]

    def take(self, source, here=None, project=None, now=NOW):
        """Import a path, the bytes of an export, or another machine's export."""
        if isinstance(source, Machine):
            source = source.export()
        if isinstance(source, bytes):
            (path := self.home / f"export-{next(_numbers)}.jsonl").write_bytes(source)
            source = path
        request = ImportRequest(source, here and str(here), project and str(project))
        with ExitStack() as resources, closing(empty_store()) as scratch:
            projects.copy_all(self.db, scratch)
            prepared = prepare_import(request, self.settings, scratch, resources)
            with self.unit(now) as work:
                report = prepared.merge(work)
        report.unmatched_projects = prepared.unmatched(report.projects)
        return report.as_json(dry_run=False)

    def facts(self, *statuses):
        return facts.visible(self.db, View(everything=True), statuses or Status)

    def held(self, *statuses):
        """The texts of the active facts, or of those with these statuses, by project root."""
        roots, texts = projects.roots(self.db), {}
        for fact in self.facts(*statuses or [Status.ACTIVE]):
            texts.setdefault(roots.get(fact.project_id), set()).add(fact.statement.text)
        return texts

    def texts(self):
        return sorted(message.text for message in messages.select(self.db, "true"))
