import subprocess
from pathlib import Path

import pytest

from claude_memory.errors import UserError
from claude_memory.outline.mentions import names
from claude_memory.outline.symbols import symbols_in
from tests.support.in_process import ingest, operate
from tests.support.transcript import Transcript

CART = "class Cart:\n    @property\n    def net_total(self):\n        x = 1\n        return x\n"


@pytest.fixture
def shop(tmp_path):
    root = tmp_path / "shop"
    subprocess.run(["git", "init", "-q", root], check=True)
    for name in ("cart.py", "built.py", "private.py", "../outside.py"):
        (root / name).write_text(CART)
    (root / ".gitignore").write_text("built.py\n")
    (root / "link.py").symlink_to(tmp_path / "outside.py")
    (root / "big.py").write_text(CART + "#" * (1 << 20))
    return root


@pytest.fixture(autouse=True)
def _exclusion(shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_MEMORY_CAPTURE_EXCLUDE", str(shop / "private.py"))


def outline(shop, **arguments):
    return operate("outline.outline", shop, **arguments)["symbols"]


@pytest.mark.parametrize(
    ("suffix", "source", "expected"),
    [
        (".py", CART, "Cart Cart.net_total"),
        (".js", "export const f = () => { let x }; class A { m() {} }", "f A A.m"),
        (".ts", "interface I { m(): void }\ntype T = 1; enum E {}", "I I.m T E"),
        (".tsx", "function App() { return <b/> }", "App"),
        (".go", "package a\ntype C struct{}\nfunc (c *C) Sum() {}\n", "C C.Sum"),
        (".rs", "struct C<T>(T);\nimpl<T> X for C<T> { fn sum() {} }", "C C C.sum"),
    ],
)
def test_each_grammar_gives_qualified_names(suffix, source, expected):
    assert [symbol.name for symbol in symbols_in(source, suffix)] == expected.split()


def test_a_symbol_is_printed_with_its_decorator(shop):
    (found,) = outline(shop, path="cart.py", symbol="net_total")
    assert found["text"].splitlines() == CART.splitlines()[1:]


def test_a_fact_stands_beside_the_symbol_that_it_names(shop):
    operate("corrections.remember", shop, text="Never round in net_total")
    assert [s["name"] for s in outline(shop, path="cart.py") if "facts" in s] == ["Cart.net_total"]


@pytest.mark.parametrize(("text", "expected"), [("the total", False), ("call total()", True)])
def test_a_plain_word_counts_only_as_code(text, expected):
    assert names(text, "total") is expected


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../outside.py", "outside the project"),
        ("link.py", "outside the project"),
        ("built.py", "ignored"),
        ("private.py", "is excluded"),
        ("big.py", "larger"),
        ("gone.py", "not a file"),
    ],
)
def test_a_refusal_names_its_cause(shop, path, cause):
    with pytest.raises(UserError, match=cause):
        outline(shop, path=path)


def test_find_reads_only_what_may_be_read(shop):
    assert [found["path"] for found in outline(shop, find="TOTAL")] == ["cart.py"]


@pytest.mark.parametrize("arguments", [{"path": "built.py"}, {"find": "total"}])
def test_nothing_is_read_while_git_cannot_say_what_it_ignores(shop, arguments):
    (shop / ".git/index").write_text("damaged")
    with pytest.raises(UserError, match=r"git \S+ failed .*index"):
        outline(shop, **arguments)


def test_a_submodule_has_its_own_ignore_rules(shop):
    subprocess.run(["git", "init", "-q", shop / "lib"], check=True)
    link = ["update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib"]
    subprocess.run(["git", *link], cwd=shop, check=True)
    for name, text in {".gitignore": "made.py", "made.py": CART, "kept.py": CART}.items():
        (shop / "lib" / name).write_text(text)
    assert outline(shop, path="lib/kept.py")
    with pytest.raises(UserError, match="ignored by git"):
        outline(shop, path="lib/made.py")


def test_find_says_that_it_needs_a_repository(tmp_path):
    with pytest.raises(UserError, match="needs a git repository"):
        outline(tmp_path, find="total")


def test_a_commit_stands_beside_the_symbol_that_it_names(shop):
    session = Transcript(Path.home(), shop).say("Mend the rounding")
    session.run("git commit -m 'Fix net_total'", "[main 4be91c0] Fix net_total\n 1 file changed")
    ingest(session.path)
    found = outline(shop, path="cart.py")
    assert [symbol["name"] for symbol in found if "commits" in symbol] == ["Cart.net_total"]
