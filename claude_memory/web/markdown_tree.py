"""Parses Markdown into a tree from which the page builds its nodes. No HTML is ever produced."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from claude_memory.contracts.web import MarkdownNode

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)


@lru_cache(maxsize=600)
def markdown_tree(text: str) -> list[MarkdownNode] | None:
    """None for a text that nests too deeply to be a tree, which the page then shows as it is."""
    try:
        return list(_nodes(SyntaxTreeNode(_PARSER.parse(text)).children))
    except RecursionError:
        return None


def _nodes(nodes: Iterable[SyntaxTreeNode]) -> Iterator[MarkdownNode]:
    for node in nodes:
        children = list(_nodes(node.children))
        if node.type == "text":
            yield node.content
        elif node.type == "inline" or node.hidden:
            yield from children
        elif node.type in ("softbreak", "hardbreak"):
            yield ("br", {}, [])
        elif node.type in ("fence", "code_block"):
            yield ("pre", {}, [node.content.rstrip("\n")])
        elif node.type == "code_inline":
            yield ("code", {}, [node.content])
        elif node.type in ("link", "image"):
            address = str(node.attrs.get("href") or node.attrs.get("src") or "")
            is_web = _WEB_ADDRESS.match(address)
            yield (
                ("a", {"href": address}, children or [address])
                if is_web
                else ("span", {}, children)
            )
        elif node.type == "ordered_list":
            yield ("ol", {"start": str(node.attrs.get("start", 1))}, children)
        else:
            yield (node.tag, {}, children)
