import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_memory.errors import UserError
from claude_memory.files.markdown_entries import entries_in
from claude_memory.instructions.claude_settings import slug_of
from claude_memory.records.projects import RepoLocation
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from tests.support.in_memory_profile import NOW, SHOP, Machine
from tests.support.transcript import Transcript

TAGGED = """# Memory

- [global] Answers should be short
- [project:shop] Prices are integer cents
- [project:atlas] The tiles come from the café — its server
- The timezone is Europe/Oslo
"""
EXPECTED = {
    None: {"Answers should be short.", "The timezone is Europe/Oslo."},
    SHOP.root: {"Prices are integer cents."},
    "atlas": {"The tiles come from the café — its server."},
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def auto_memory(home, project):
    return home / ".claude" / "projects" / slug_of(str(project)) / "memory"


def test_tags_decide_where_entries_go(machine, home):
    machine.project(SHOP)
    report = machine.take(write(home / "MEMORY.md", TAGGED))
    assert machine.held() == EXPECTED
    assert "atlas" in report["unmatched_projects"]
    assert {r["by"] for fact in machine.records("fact") for r in fact["receipts"]} == {"import"}


@pytest.mark.parametrize(
    "saved",
    [
        TAGGED.replace("\n", "\r\n").encode("utf-8-sig"),
        TAGGED.replace("\n", "\r"),
        *(TAGGED.encode(encoding) for encoding in ("utf-16", "utf-16-be", "cp1252")),
        *(
            TAGGED.replace("- ", bullet)
            for bullet in ("* ", "+\t", "• ", "1. ", "- [ ] ", "  - ", "")
        ),
        TAGGED.replace("- ", "§\n"),
        TAGGED.replace("- ", "\x1b[32m- \u200b"),
        TAGGED.replace("- ", " § \n\n- "),
        TAGGED.replace("[global]", "[ Global ]:").replace("project:shop", "PROJECT : Shop "),
        TAGGED.replace("[", "**[").replace("]", "]**").replace("atlas", "Atlas"),
        TAGGED.replace("[", "\\[").replace("] ", "\\]\xa0"),
        TAGGED.replace("integer cents", "integer\n  cents"),
        TAGGED.replace("# Memory", "---\nname: x\n---\n<!-- - no\n-->\nMemory\n======"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(machine, other, home, saved):
    for side, content in ((machine, TAGGED), (other, saved)):
        side.project(SHOP)
        side.take(write(home / "MEMORY.md", content))
    assert other.held() == EXPECTED
    assert {fact.id for fact in other.facts()} == {fact.id for fact in machine.facts()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [project:a] Ports\n  - web 80\n  - db 5432", [("Ports; web 80; db 5432", ("a",))]),
        ("## [project:a]\n- one\n## Other\n- two", [("one", ("a",)), ("two", ())]),
        ("[project:a]\n- one\n- two", [("one", ("a",)), ("two", ("a",))]),
        ("[project:a]\none\ntwo", [("one", ("a",)), ("two", ("a",))]),
        ("[project:a] Never:\n- x\n- y", [("Never: x", ("a",)), ("Never: y", ("a",))]),
        ("## Avoid\n- mocks\n## Style\n- tabs", [("Avoid: mocks", ()), ("tabs", ())]),
        ("[project:a][project:b, c] x", [("x", ("a", "b", "c"))]),
        ("[project:a] one\ntwo\n§\nthree", [("one two", ("a",)), ("three", ())]),
        ("- [project:a] one\ntwo", [("one two", ("a",))]),
        ("[global](https://example.com) x", [("[global](https://example.com) x", ())]),
        ("No mocks.\n\n**Why:** they lied.", [("No mocks. Why: they lied.", ())]),
        ("Build with:\n```sh\n# all\nmake\n```", [("Build with: `# all ⏎ make`", ())]),
        ("Skip **/dist/** and a**b", [("Skip **/dist/** and a**b", ())]),
        ("| Name | Port |\n|---|---|\n| web | 80 |", [("web | 80", ())]),
        ("- Atom only [project:a]", [("Atom only", ("a",))]),
        ("- 2026-03-01 [project:a] Atom", [("2026-03-01 Atom", ("a",))]),
        ("- [projekt:a] Atom", [("[projekt:a] Atom", ("",))]),
        (
            "The staging database must never be\nreset.",
            [("The staging database must never be reset.", ())],
        ),
        ("word " * 13 + "and\nmore.\nNext", [("word " * 13 + "and more.", ()), ("Next", ())]),
    ],
)
def test_entries_keep_their_meaning_and_their_tag(text, expected):
    assert [(note.text, note.tags) for note in entries_in(text)] == expected


@given(
    st.lists(
        st.sampled_from(
            [
                "\n",
                "\n",
                "- ",
                "  ",
                "# ",
                "§",
                "```",
                "---",
                "|-|",
                "a",
                ":",
                "[global]",
                "[project:x]",
                "Why:",
                ">",
            ]
        )
    )
)
def test_any_markup_can_be_read(pieces):
    assert all("\n" not in note.text for note in entries_in("".join(pieces)))


@pytest.mark.parametrize("heading", ["## Never do these", "## Rejected ideas", "Things not to do:"])
def test_an_entry_is_never_parted_from_the_warning_above_it(machine, home, heading):
    machine.take(write(home / "USER.md", f"{heading}\n- Push to main\n- We use MongoDB"))
    lead = heading.strip("#: ")
    assert machine.held() == {None: {f"{lead}: Push to main.", f"{lead}: We use MongoDB."}}


def test_nothing_of_a_project_becomes_global(machine, home):
    for root in ("/work/api", "/play/api"):
        machine.project(RepoLocation(root))
    text = "[project:api] In all my projects, always use tabs\n[project:] one\n[project:api two"
    report = machine.take(write(home / "USER.md", text))
    assert list(machine.held()) == report["unmatched_projects"] == ["api"]
    assert report["skipped"] == {"bad_tag": 2}


def test_a_name_finds_the_current_project_and_one_that_is_known_later(machine, home):
    (shop := home / "Shop").mkdir()
    machine.take(path := write(home / "MEMORY.md", TAGGED), here=shop)
    assert set(machine.held()) == {None, str(shop), "atlas"}

    machine.project(RepoLocation("/code/atlas"))
    assert machine.take(path)["facts"] == 0
    assert set(machine.held()) == {None, str(shop), "/code/atlas"}


def test_a_file_without_tags_belongs_to_one_project(home):
    def home_of(path, **options):
        machine = Machine(home)
        machine.take(write(home / path, "- Prices are cents"), here=home / "here", **options)
        return list(machine.held())

    write(home / "shop" / "CLAUDE.md", "")
    assert home_of("shop/docs/MEMORY.md") == [f"{home}/shop"]
    assert home_of("notes/MEMORY.md") == [f"{home}/here"]
    assert home_of("notes/MEMORY.md", project=home / "given") == [f"{home}/given"]
    assert home_of("notes/USER.md") == [None]


@pytest.mark.parametrize("given", ["memory/MEMORY.md", "memory", ".", "..", "../.."])
def test_auto_memory_goes_to_the_project_that_its_folder_names(machine, home, given):
    (project := home / "code" / "my_shop.v2").mkdir(parents=True)
    folder = auto_memory(home, project)
    write(folder / "MEMORY.md", "- [Mocks](mocks.md) — none\n- [Gone](gone.md) is on port 81\n")
    topic = "---\nname: mocks\ntype: feedback\n---\n\nNever mock the database.\n\n**Why:** It lied."
    write(folder / "mocks.md", topic)

    report = machine.take((folder.parent / given).resolve())

    texts = {"Never mock the database. Why: It lied.", "Gone is on port 81."}
    assert machine.held() == {str(project): texts}
    assert report["skipped"] == {"index_line": 1}


def test_transcripts_tell_which_folder_a_slug_stands_for(machine, home):
    for name in ("a-b", "a/b"):
        (home / name).mkdir(parents=True)
    folder = write(auto_memory(home, home / "a-b") / "MEMORY.md", "- Prices are cents").parent
    assert machine.take(folder)["unmatched_projects"] == [folder.parent.name.strip("-")]

    Transcript(home, home / "a/b").say("hello")
    machine.take(folder)
    assert list(machine.held()) == [f"{home}/a/b"]


def test_a_purged_entry_stays_gone_when_its_file_is_saved_again(machine, home):
    machine.take(path := write(home / "MEMORY.md", TAGGED))
    [fact] = [fact for fact in machine.facts() if "Oslo" in fact.statement.text]
    machine.bury(Tombstone(TombstoneKind.CLAIM, fact.id, 0))
    before = machine.export()
    os.utime(path, (NOW / 1000, NOW / 1000))
    assert machine.take(path)["skipped"] == {"already_held": 3, "purged": 1}
    assert machine.export() == before


def test_secrets_and_private_spans_are_left_out(machine, home):
    text = (
        f"- The key is ghp_{'a1B2' * 9}\n<private>\n- one\n- Heron\n</private>\n- {'long ' * 500}"
    )
    report = machine.take(write(home / "USER.md", text))
    assert machine.held() == {None: {"The key is [REDACTED]."}}
    assert report["skipped"] == {"too_long": 1}


def test_one_unreadable_file_of_a_folder_is_reported(machine, home):
    write(home / "memories" / "USER.md", "- Answers should be short")
    os.mkfifo(home / "memories" / "pipe.md")
    report = machine.take(home / "memories")
    assert report["facts"] == 1
    assert report["problems"] == [f"cannot read {home}/memories/pipe.md: Not a regular file"]


def test_a_folders_other_markdown_is_not_memory(machine, home):
    write(home / "shop" / "README.md", "- Install it")
    with pytest.raises(UserError, match="holds no MEMORY"):
        machine.take(home / "shop")


@pytest.mark.parametrize("content", [TAGGED, "- Prices are cents\n"], ids=["tagged", "untagged"])
@pytest.mark.parametrize("route", ["file", "folder", "link", "auto-memory", "of a gone folder"])
def test_markdown_from_an_excluded_folder_is_not_imported(home, content, route):
    machine = Machine(home, exclude=[f"{home}/clients/**"])
    file = write(home / "clients/acme/MEMORY.md", content)
    (home / "MEMORY.md").symlink_to(file)
    path = {
        "file": file,
        "folder": file.parent,
        "link": home / "MEMORY.md",
        "auto-memory": write(auto_memory(home, file.parent) / "MEMORY.md", content),
        "of a gone folder": write(auto_memory(home, home / "clients/old") / "MEMORY.md", content),
    }[route]
    report = machine.take(path)
    assert machine.held() == {}
    assert report["skipped"] == {"excluded": report["found"]["entries"]}
