"""What an agent writes into an instruction file on request becomes a fact."""

import pytest

from claude_memory.pipeline.distill.written import asks_to_write_down, read_added_lines
from tests.support.in_process import ingest, operate, texts
from tests.support.transcript import Transcript

RULE = "Always flush the price cache after a deploy."


@pytest.mark.parametrize(
    ("turn", "asks"),
    [
        ("can you add this to CLAUDE.md?", True),
        ("write the lesson down in AGENTS.md", True),
        ("add a rule so that it does not happen again", True),
        ("update CLAUDE.md", False),
        ("does CLAUDE.md cover this?", False),
        ("add this to the changelog", False),
    ],
)
def test_a_request_to_write_something_down_is_recognised(turn, asks):
    assert asks_to_write_down(turn) is asks


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (f"## Why not skip it\n**{RULE}**\n```sh\n# flush\n```\nExample: last May.", [RULE]),
        (f"- {RULE}\n- Ids are ULIDs everywhere.", [RULE, "Ids are ULIDs everywhere."]),
        ("## Never\n- push to the main branch", ["Never: push to the main branch."]),
        ("- `src/cart`: the shopping cart", []),
        ("## Caching", []),
        ("\n".join(f"- Module {n} has its own tests." for n in range(20)), []),
    ],
    ids=["prose", "list", "list under an order", "list of files", "heading", "document"],
)
def test_only_the_main_points_of_added_lines_are_taken(lines, expected):
    assert [said.text for said in read_added_lines(lines)] == expected


def test_an_order_with_a_label_and_a_reason_is_a_rule():
    [said] = read_added_lines(
        "IMPORTANT: Do NOT reseed staging. QA keeps its data there.\n  // ..."
    )
    assert said.predicate == "convention"
    assert said.text.endswith("data there.")


def write_down(home, request):
    shop = home / "shop"
    shop.mkdir()
    session = Transcript(home, shop).say(request).reply("I will.")
    ingest()  # The edit is read apart from the request.
    path = shop / "CLAUDE.md"
    path.write_text(f"# Shop\n- {RULE}\n")
    edit = {"file_path": str(path), "old_string": "# Shop", "new_string": path.read_text()}
    session.tool("Edit", edit, "updated")
    ingest()
    return shop


def test_the_lines_reach_the_agents_that_do_not_load_the_file(home):
    shop = write_down(home, "add this learning to CLAUDE.md")
    assert RULE in operate("brief.context", shop, agent="codex")["text"]
    assert RULE not in operate("brief.context", shop, agent="claude_code")["text"]


def test_lines_that_nobody_asked_for_give_nothing(home):
    write_down(home, "fix the stale prices")
    assert texts("all") == []
