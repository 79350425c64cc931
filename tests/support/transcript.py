"""Writes transcripts in Claude Code's shape."""

import json
import re
from datetime import UTC, datetime, timedelta
from uuid import uuid4


class Transcript:
    """One session. `record` builds the next line; the other methods append to the file."""

    def __init__(self, home, project, *, days_ago=1, branch="main", id=None):
        self.id = id or str(uuid4())
        self.project = project
        self.branch = branch
        self.at = datetime.now(UTC) - timedelta(days=days_ago)
        self.last_uuid = None
        slug = re.sub("[^A-Za-z0-9]", "-", str(project))
        self.path = home / ".claude" / "projects" / slug / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def record(self, role, content, **fields):
        if isinstance(content, str) and role == "user":
            fields = {"origin": {"kind": "human"}, "promptSource": "typed", **fields}
        elif isinstance(content, str):
            content = [{"type": "text", "text": content}]
        self.at += timedelta(milliseconds=10)
        parent, self.last_uuid = self.last_uuid, str(uuid4())
        record = {
            "parentUuid": parent,
            "isSidechain": False,
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": self.last_uuid,
            "timestamp": self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "entrypoint": "cli",
            "cwd": str(self.project),
            "sessionId": self.id,
            "version": "2.1.358",
            "gitBranch": self.branch,
            **fields,
        }
        return json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def say(self, text, role="user", **fields):
        self.append(self.record(role, text, **fields))
        return self

    def reply(self, text):
        return self.say(text, "assistant")

    def title(self, text):
        record = {"type": "custom-title", "customTitle": text, "sessionId": self.id}
        self.append(json.dumps(record).encode() + b"\n")
        return self

    def tool(self, name, arguments, output="", *, failed=False):
        call_id = f"toolu_{uuid4().hex[:24]}"
        call = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        self.append(
            self.record("assistant", [call])
            + self.record(
                "user", [{**result, "is_error": failed}], toolUseResult={"stdout": output}
            )
        )
        return self

    def run(self, command, output="", *, failed=False):
        return self.tool("Bash", {"command": command}, output, failed=failed)

    def edit(self, path):
        return self.tool("Edit", {"file_path": str(self.project / path)})
