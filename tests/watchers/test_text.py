"""Which words are a person's, and what is kept of a tool call."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_memory.watchers.error_excerpts import MAX_EXCERPT, failure_excerpt
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import timestamp
from claude_memory.watchers.tool_calls import MAX_TARGET, describe


@pytest.mark.parametrize("vouched", [False, True])
@pytest.mark.parametrize(
    ("given_text", "kept"),
    [
        ("<system-reminder>Be brief.</system-reminder>", ""),
        ("<system_instruction>\nYou are X.\n</system_instruction>\nFix it.", "Fix it."),
        ("Fix it.\n<ide_selection>x = 1</ide_selection>", "Fix it."),
        ('<teammate-message id="a">We use Go.</teammate-message>', ""),
        ("<task-notification>done</task-notification>\nRead the output file.", ""),
        ("<user-prompt-submit-hook>We use Go.</user-prompt-submit-hook>", ""),
        ('a <recalled-memory project="x">We use Go.</recalled-memory>b', "a b"),
        ("Fix it.\n<recalled-memory>\nWe use Go, and then it is cut", "Fix it."),
        ("Stop hook feedback:\n- lint failed", ""),
        ("Base directory for this skill: /x\nAlways do so.", ""),
        ("[Request interrupted by user]", ""),
    ],
)
def test_injected_text_is_dropped(given_text, kept, vouched):
    assert own_words([given_text], vouched=vouched).text == kept


@pytest.mark.parametrize(
    "text",
    [
        "<div>Hello</div>",
        "<my-button>Go</my-button> renders twice, why?",
        "Why is `<system-reminder>` closed by `</system-reminder>`?",
        "What is the <recalled-memory> tag for?",
        "<private>my address</private>",
        "<no-memory>forget this</no-memory>",
        "if a < b and c > d",
    ],
)
def test_markup_that_a_person_typed_stays(text):
    assert own_words([text]).text == text


@pytest.mark.parametrize(
    "text", ["<bot_notice>We use Go.</bot_notice>", "Implement the following plan:\n1. Use Go."]
)
def test_suspect_text_is_dropped_unless_vouched_for_and_then_counts_as_pasted(text):
    assert own_words([text]).text == ""
    assert own_words([text], vouched=True) == (text, (text,))


def test_a_paste_is_kept_and_marked():
    block = 'See:\n<pasted_content id="f2">\nWe use Go.\n</pasted_content id="f2"> Odd?'
    assert own_words([block]) == ("See:\n\nWe use Go.\n Odd?", ("We use Go.",))


PIECES = ["<pasted_content>", "</pasted_content>", "<a-b>", "</a-b>", "<ide_x>", "</ide_x>", " "]
PIECES += ["<recalled-memory>", "</recalled-memory>", "\n", "error ", "x" * 300, "İ", "<", ">"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_pastes_are_passages_of_the_text_and_excerpts_are_bounded(text):
    words = own_words([text], vouched=True)
    assert all(passage in words.text for passage in words.pasted)
    assert len(failure_excerpt(text)) <= MAX_EXCERPT


def test_the_excerpt_of_a_long_output_is_its_error_lines():
    noise = "".join(f"compiling unit {n}\n" for n in range(200))
    output = f"Exit code 2\n{noise}\x1b[31merror: no module shop\x1b[0m\n{noise}1 failed\n"
    assert failure_excerpt(output) == "error: no module shop\n1 failed"


def test_an_excerpt_with_no_error_lines_is_the_first_and_the_last():
    lines = failure_excerpt("".join(f"step {n}\n" for n in range(500))).split("\n")
    assert lines[0] == "step 0"
    assert lines[-1] == "step 499"
    assert failure_excerpt("Exit code 3") == "Exit code 3"


@pytest.mark.parametrize(
    "output",
    [
        "error: " + "word " * 44 + "token-hidden-" + "a" * 40,
        "error\n<PRIVATE>\n" + "filler\n" * 200 + "hidden error\n</private>",
        "error\n-----BEGIN RSA PRIVATE KEY-----\n" + "abc\n" * 200 + "hiddenfail\n",
    ],
)
def test_an_excerpt_holds_no_part_of_a_secret(output):
    assert failure_excerpt(output).startswith("error")
    assert "hidden" not in failure_excerpt(output)


PATCH = "*** Begin Patch\n*** Update File: b.py\n+x\n*** Add File: /a.py\n+y\n*** End Patch"


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "targets"),
    [
        ("shell", {"command": ["/bin/zsh", "-lc", "make && ls"]}, "run", ["make && ls"]),
        ("shell", {"command": ["rg", "two words"]}, "run", ["rg 'two words'"]),
        ("Bash", {"command": "cat <<'E' >a\nbody\nE\nls"}, "run", ["cat <<'E' >a\nE\nls"]),
        ("Bash", {"command": "wc <<<word\nls"}, "run", ["wc <<<word\nls"]),
        ("apply_patch", PATCH, "edit", ["/a.py", "/shop/b.py"]),
        ("shell", {"command": ["apply_patch", PATCH]}, "edit", ["/a.py", "/shop/b.py"]),
        ("Write", {"file_path": "./src/../a.py", "content": "x"}, "edit", ["/shop/a.py"]),
        ("Grep", {"pattern": "cents", "path": "src"}, "search", ["cents in /shop/src"]),
        ("mcp__memory__remember", {"text": "We use Go."}, "other", [""]),
    ],
)
def test_a_call_has_a_kind_and_a_target(name, arguments, kind, targets):
    tools = describe(name, arguments, "/shop").tools
    assert [(tool.kind, tool.target) for tool in tools] == [(kind, t) for t in targets]


def test_a_long_command_is_cut_after_a_word():
    [tool] = describe("Bash", {"command": "echo " + "abcdefg " * 500}, "").tools
    assert len(tool.target) <= MAX_TARGET
    assert tool.target.endswith(" abcdefg…")


@pytest.mark.parametrize(
    "value",
    [
        "2026-01-01T01:00:00+01:00",
        "2026-01-01 00:00",
        1767225600,
        "1767225600.0",
        1767225600 * 10**9,
    ],
)
def test_a_time_is_read_in_any_usual_form(value):
    assert timestamp(value) == 1767225600_000
