"""The spans that a person marks as private."""

import re
from collections import Counter

_TAG = re.compile(r"<(/?)\s?(?i:(private|no-memory|secret))(?:\s[^<>]{0,200})?(?<!/)>")
_TYPE_ARGUMENT = re.compile(r"(?<=\w)<(?:Secret|Private)>")


def drop_private_spans(text: str) -> str:
    """Spans may nest. One that is never closed runs to the end, but `Vec<Secret>` opens none."""
    if "<" not in text or not _TAG.search(text):
        return text
    kept, start = [], 0
    depth: Counter[str] = Counter()
    tags = list(_TAG.finditer(text))
    closed = {tag[2].lower() for tag in tags if tag[1]}
    for tag in tags:
        name = tag[2].lower()
        if name not in closed and _TYPE_ARGUMENT.match(text, tag.start()):
            continue
        if not tag[1]:
            if not depth.total():
                kept.append(text[start : tag.start()])
            depth[name] += 1
        elif depth[name]:
            depth[name] -= 1
            start = tag.end()
    return "".join([*kept, "" if depth.total() else text[start:]]).strip()
