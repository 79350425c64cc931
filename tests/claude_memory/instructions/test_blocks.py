import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_memory.files.markdown import LineKind, parse
from claude_memory.instructions.blocks import BEGIN, END, BlockError, with_block, without_block
from claude_memory.instructions.snapshot_text import inert
from claude_memory.records.text import decode_saved
from tests.support.tricky_text import HOSTILE_TEXTS

LINES = st.lists(st.sampled_from(["", "# Café", "- a rule  ", "\ttab", "x\x0cy", "<!-- c -->"]))
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
PIECES = [*"@`\\<[]()*_ \n", "a.md", "<!--", "-->", "```", "~~~", "---", END]


@given(LINES, st.sampled_from(["\n", "\r\n", "\r"]), ENCODINGS)
def test_a_block_comes_and_goes_without_changing_another_byte(lines, newline, encoding):
    original = newline.join(["# Notes", *lines]).encode(encoding)
    first = with_block(original, "old")
    second = with_block(first, "new\nlines")
    assert first.startswith(original)
    assert second == with_block(original, "new\nlines")
    assert f"{BEGIN}\nnew\nlines\n{END}" in decode_saved(second)
    assert without_block(second) == original


def test_text_after_the_block_stays():
    text = "before\n\n{}\nafter"
    old, new = (text.format(f"{BEGIN}\n{body}\n{END}").encode() for body in ("old", "new"))
    assert with_block(old, "new") == new
    assert without_block(old) == b"before\n\nafter"


def test_markers_shown_in_code_are_not_the_block():
    original = f"```\n{BEGIN}\nexample\n{END}\n```\n".encode()
    assert with_block(original, "new").startswith(original)


@pytest.mark.parametrize(
    "text", [BEGIN, END, f"{END}\n{BEGIN}", f"{BEGIN}\n{END}\n{BEGIN}\n{END}", "```\nopen"]
)
def test_a_file_whose_block_is_in_doubt_is_refused(text):
    with pytest.raises(BlockError):
        with_block(text.encode(), "new")


@given(st.sampled_from(HOSTILE_TEXTS) | st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_facts_text_stays_one_line_of_prose(text):
    document = parse(f"- {inert(text)}\n- next")
    assert [line.kind for line in document.lines] == [LineKind.PROSE, LineKind.PROSE]
    assert not list(document.imports())
    assert "<!--" not in document.text


@pytest.mark.parametrize(
    "text", ["Run `npm i @types/node`.", "Mail ops@example.com, or use C:\\x."]
)
def test_harmless_text_is_not_escaped(text):
    assert inert(text) == text
