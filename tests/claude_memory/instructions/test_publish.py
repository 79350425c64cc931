import pytest

from claude_memory.errors import UsageError, UserError
from claude_memory.instructions.blocks import BEGIN, END
from claude_memory.instructions.claude_code import LoadResult
from claude_memory.instructions.snapshot_text import MAX_TOKENS
from claude_memory.instructions.targets import CLAUDE_RULE, CURSOR_RULE
from claude_memory.records.text import count_tokens
from tests.support.in_process import ingest, operate
from tests.support.transcript import Transcript


@pytest.fixture
def remember(shop):
    return lambda text, **options: operate("corrections.remember", shop, text=text, **options)


@pytest.fixture
def publish(shop):
    def run(**options):
        files = operate("publish.publish", shop, **options)["files"]
        return {file["path"].removeprefix(f"{shop}/"): file["status"] for file in files}

    return run


def test_a_shared_snapshot_has_four_sections_and_nothing_personal(home, shop, remember, publish):
    transcript = Transcript(home, shop).run("pytest -q")
    turns = ["Ugh, Mondays. We use PostgreSQL.", "We deploy on Heroku.", "We deploy on Fly.io."]
    for turn in [*turns, "Always use tabs for indentation."]:
        transcript.say(turn)
    ingest(transcript.path)
    limit = {
        "predicate": "constraint",
        "object": "2 GB",
        "text": "Memory is 2 GB.",
        "quote": "2 GB",
    }
    operate("corrections.store_extraction", shop, facts=[limit])
    remember("I prefer short answers.", scope="global")

    assert publish() == {CLAUDE_RULE: "created"}

    text = (shop / CLAUDE_RULE).read_text()
    sections = dict(part.split("\n\n", 1) for part in text.split("## ")[1:])
    assert list(sections) == [
        "Current Decisions",
        "Conventions",
        "Known Constraints",
        "Open Conflicts",
    ]
    for section, word in zip(
        sections.values(), ("PostgreSQL", "tabs", "2 GB", "Fly.io"), strict=True
    ):
        assert word in section
    assert text.count("Heroku") == 1
    assert not [word for word in ("short answers", "Mondays", "pytest") if word in text]


def test_an_unchanged_snapshot_is_not_written_again(shop, remember, publish):
    remember("We use PostgreSQL.")
    publish()
    first = (shop / CLAUDE_RULE).stat()
    remember("We use PostgreSQL.")
    assert publish() == {CLAUDE_RULE: "unchanged"}
    assert (shop / CLAUDE_RULE).stat().st_ino == first.st_ino
    remember("We switched to SQLite.")
    assert (shop / CLAUDE_RULE).stat().st_ino != first.st_ino
    assert "PostgreSQL" not in (shop / CLAUDE_RULE).read_text()


def test_a_local_snapshot_has_what_the_shared_one_lacks(shop, remember, publish):
    remember("We use PostgreSQL.")
    remember("I prefer short answers.", scope="global")
    for options in ({"mode": "local"}, {}, {"remove": True}):
        publish(**options)
        loaded = "".join(file.document.text for file in LoadResult(str(shop)).files)
        assert loaded.count("PostgreSQL") == 1
        assert loaded.count("short answers") == 1


@pytest.mark.parametrize(("target", "name"), [("agents", "AGENTS.md"), ("gemini", "GEMINI.md")])
def test_a_block_keeps_the_files_text_link_and_mode(shop, plant, remember, publish, target, name):
    plant({"real.md": b"# Ours\r\n", name: "->real.md"})
    (shop / "real.md").chmod(0o640)
    remember("We use PostgreSQL.")
    publish(target=target)
    assert b"PostgreSQL.\r\n" in (shop / "real.md").read_bytes()
    publish(target=target, remove=True)
    assert (shop / name).is_symlink()
    assert (shop / name).read_bytes() == b"# Ours\r\n"
    assert (shop / name).stat().st_mode & 0o777 == 0o640


def test_cursors_rule_always_applies_and_is_removed_whole(shop, publish):
    publish(target="cursor")
    assert "alwaysApply: true" in (shop / CURSOR_RULE).read_text().split("---")[1]
    assert publish(target="cursor", remove=True) == {CURSOR_RULE: "removed"}


def test_facts_about_a_folder_get_a_rule_for_its_paths(shop, plant, remember, publish):
    plant({"src/api/app.py": "", "src-api/a": ""})
    for text in ("Never import requests in src/api/app.py.", "Never edit src-api/ by hand."):
        remember(text)
    remember("Never commit to gone/away or ../shop/src.")
    assert len(publish(granularity="paths")) == 3
    loading = LoadResult(str(shop))
    scoped = {file.document.paths: file.document.text for file in loading.on_demand}
    assert "requests" in scoped["src/api/**",]
    assert "by hand" in scoped["src-api/**",]
    assert "gone/away" in loading.files[0].document.text
    assert sorted(publish().values()) == ["removed", "removed", "updated"]


def test_since_leaves_out_older_facts(home, shop, remember, publish):
    ingest(Transcript(home, shop, days_ago=9).say("We use PostgreSQL.").path)
    remember("We deploy on Heroku.")
    publish(since="3d")
    text = (shop / CLAUDE_RULE).read_text()
    assert "Heroku" in text
    assert "PostgreSQL" not in text


def test_the_snapshot_stays_short(home, shop, publish):
    transcript = Transcript(home, shop)
    for number in range(200):
        transcript.say(f"Never call the helper_{number} function from the payment handlers.")
    ingest(transcript.path)
    publish()
    text = (shop / CLAUDE_RULE).read_text()
    assert MAX_TOKENS / 2 < count_tokens(text) < MAX_TOKENS * 1.1
    assert "More is remembered" in text


@pytest.mark.parametrize("options", [{"mode": "local"}, {"add_import": True}])
def test_a_new_claude_md_does_not_turn_agents_md_off(shop, plant, publish, options):
    plant({"AGENTS.md": "The team's rules."})
    publish(**options)
    assert set(publish(**options).values()) == {"unchanged"}
    assert "The team's rules." in [file.document.text for file in LoadResult(str(shop)).files]


def test_the_import_is_added_only_on_request(shop, publish):
    assert list(publish()) == [CLAUDE_RULE]
    publish(add_import=True)
    assert "\n@rules/claude_memory.generated.md\n" in (shop / ".claude/CLAUDE.md").read_text()
    assert set(publish(remove=True).values()) == {"removed"}


def test_a_worktree_gets_its_own_snapshot_of_the_projects_facts(home, shop, plant, remember):
    remember("We use PostgreSQL.")
    plant({".git/worktrees/w/HEAD": "x", ".git/worktrees/w/commondir": "../.."})
    plant({"~/w/.git": f"gitdir: {shop}/.git/worktrees/w", "~/w/src/a.py": ""})
    operate("publish.publish", home / "w" / "src")
    assert "PostgreSQL" in (home / "w" / CLAUDE_RULE).read_text()


def test_a_file_with_broken_markers_is_named_and_left_alone(shop, plant, publish):
    plant({"AGENTS.md": (text := f"{END}\nOurs\n{BEGIN}\n")})
    with pytest.raises(UserError, match=r"AGENTS.md was left alone.*line 1, 3"):
        publish(target="agents")
    assert (shop / "AGENTS.md").read_text() == text


def test_the_home_folder_is_refused(home):
    with pytest.raises(UserError, match="every project"):
        operate("publish.publish", home)


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "local", "target": "agents"},
        {"mode": "local", "granularity": "paths"},
        {"since": "x"},
    ],
)
def test_wrong_options_write_nothing(shop, publish, options):
    with pytest.raises(UsageError):
        publish(**options)
    assert [path.name for path in shop.iterdir()] == [".git"]


def test_the_command_says_what_it_wrote(product):
    assert product.run("publish").split() == ["Created", f"~/code/shop/{CLAUDE_RULE}"]
