"""The `config` commands."""

import stat

import pytest


@pytest.fixture
def file(product):
    product.configure("# mine\n[brief]\ntokens = 900  # small\n")
    return product.data / "config.toml"


@pytest.mark.parametrize(
    ("key", "words", "value"),
    [
        ("brief.tokens", ["800"], 800),
        ("search.semantic", ["on"], True),
        ("model.name", ["007"], "007"),
        ("capture.exclude", ["~/a b", '~/c:"d'], ["~/a b", '~/c:"d']),
        ("capture.exclude", ['["~/a"]'], ["~/a"]),
        ("capture.exclude", [""], []),
        ("predicates.queue.values", ["one"], "one"),
    ],
)
def test_a_value_that_is_set_is_in_force_and_comments_stay(product, file, key, words, value):
    product.run("config", "set", key, *words)
    assert product.json("config", "get", key)["settings"] == {key: value}
    assert file.read_text().startswith("# mine\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["brief.token", "1"], "did you mean tokens?"),
        (["brief.tokens", "many"], "brief.tokens must be a whole number"),
        (["brief.tokens", "1", "2"], "takes one value"),
        (["model.backend", "gpt"], "one of off, claude"),
    ],
)
def test_a_wrong_setting_is_named_and_not_saved(product, file, words, cause):
    before = file.read_text()
    assert cause in product.attempt("config", "set", *words).stderr
    assert file.read_text() == before


def test_set_mends_a_wrong_value(product):
    product.configure('[brief]\ntokens = "many"\n')
    product.run("config", "set", "brief.tokens", "800")
    assert product.run("config", "get", "brief.tokens") == "800\n"


def test_secret_urls_are_read_from_input_kept_private_and_never_shown(product, file):
    product.run("config", "set", "notify.urls", "-", stdin="json://host/token-4711\n")
    assert "token-4711" in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "token-4711" not in product.run("config", "get")


def test_a_valid_edit_is_saved(product, file):
    product.env["EDITOR"] = "sed -i.old s/900/700/"
    product.run("config", "edit")
    assert "tokens = 700  # small" in file.read_text()


def test_a_wrong_edit_is_kept_beside_the_file_and_not_saved(product, file):
    product.env["EDITOR"] = "printf 'token = 1' >>"
    done = product.attempt("config", "edit")
    (draft,) = product.data.glob("config-draft-*.toml")
    assert "did you mean tokens?" in done.stderr
    assert draft.name in done.stderr
    assert "token = 1" not in file.read_text()


def test_path_names_the_file(product, file):
    assert product.run("config", "path") == f"{file}\n"
