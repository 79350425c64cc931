"""Private spans: the passages that a person wraps in a tag to keep them out of the memory."""

import re
from collections import defaultdict
from collections.abc import Iterable

Span = tuple[int, int]

_TAG = re.compile(r"<(/?)\s?(?i:(private|no-memory|secret))(?:\s[^<>]{0,200})?(?<!/)>")
_TYPE_ARGUMENT = re.compile(r"(?<=\w)<(?:Secret|Private)>")
_ALONE_ON_A_LINE = re.compile(r"(?im)^<(?:private|no-memory)>\r?\n")
_MAX_CODE_SPAN = 200


def drop_private_spans(text: str, *, by_person: bool = True, marker: str = "") -> str:
    """The text without its private spans, which may nest.

    A person's tag that is never closed runs to the end, where `marker` is left. One that is only
    mentioned, as in `Vec<Secret>` or an assistant's placeholder, stays.
    """
    if "<" not in text or not _TAG.search(text):
        return text
    spans: list[Span] = []
    unclosed: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(text):
        openers = unclosed[tag[2].lower()]
        if not tag[1]:
            if not (openers and _is_code(tag)):
                openers.append(tag)
        elif openers:
            spans.append((openers.pop().start(), tag.end()))
    opens = _opens_for_person if by_person else _opens_block
    rest = [(tag.start(), len(text)) for tags in unclosed.values() for tag in tags if opens(tag)]
    if not spans and not rest:
        return text
    public = replace_spans(text, spans + rest, "").strip()
    return f"{public}\n\n{marker}".strip() if rest else public


def replace_spans(text: str, spans: Iterable[Span], replacement: str) -> str:
    """The text with `replacement` for each span. Spans that overlap count as one."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _opens_for_person(tag: re.Match[str]) -> bool:
    return not _is_code(tag)


def _opens_block(tag: re.Match[str]) -> bool:
    """A tool or an assistant may show a person's file, cut off before the closing tag."""
    return bool(_ALONE_ON_A_LINE.match(tag.string, tag.start()))


def _is_code(tag: re.Match[str]) -> bool:
    """Whether the tag is a type argument, or stands in backticks and hides nothing there."""
    text, (start, end) = tag.string, tag.span()
    if _TYPE_ARGUMENT.match(text, start):
        return True
    before = text[max(start - _MAX_CODE_SPAN, 0) : start].rpartition("\n")[2]
    after, closed, _ = text[end : end + _MAX_CODE_SPAN].partition("\n")[0].partition("`")
    is_placeholder = tag[2].lower() == "secret" and not after[:1].isalnum()
    return before.count("`") % 2 == 1 and bool(closed) and (not after or is_placeholder)
