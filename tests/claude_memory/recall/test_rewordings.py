import pytest

from claude_memory.errors import UsageError


def test_a_rewording_finds_an_answer_in_other_words(product, ask):
    product.transcript().reply("The queue is throttled to ten jobs.")
    assert ask.texts("why so slow?", also=["throttled queue"]) == [
        "The queue is throttled to ten jobs."
    ]


@pytest.mark.parametrize("query", ["maxPoolSize", '"max pool size"', "db/maxPoolSize.py"])
def test_a_name_or_phrase_is_still_required(product, ask, query):
    product.transcript().reply("Set the max pool size in db/maxPoolSize.py.")
    product.transcript().reply("The connection limit is low.")
    assert len(ask.texts(query, also=["connection limit"])) == 1


@pytest.mark.parametrize("query", ["why is retry_budget set?", "KeyError: voucher missing"])
def test_an_identifier_or_error_outranks_its_rewordings(product, ask, query):
    exact = "With retry_budget at zero I get KeyError: voucher missing."
    product.transcript().reply(exact)
    product.transcript().reply("The lookup of a coupon is attempted again, up to a limit.")
    assert ask.texts(query, also=["coupon lookup", "attempted again limit"])[0] == exact


def test_a_rewording_finds_a_fact(product, ask):
    product.transcript().say("We use PostgreSQL.")
    found = ask("search.recall", query="where do rows live?", also=["which database"])
    assert [fact["object"] for fact in found["facts"]] == ["PostgreSQL"]


def test_long_rewordings_of_a_long_query_are_cut(product, ask):
    product.transcript().reply("The word w3x is here.")
    long = [" ".join(f"{letter}{n}x" for n in range(60)) for letter in "wabc"]
    assert ask.texts(long[0], also=long[1:]) == ["The word w3x is here."]


def test_too_many_rewordings_are_refused(ask):
    with pytest.raises(UsageError, match="at most 5"):
        ask.search("x", also=list("abcdef"))


def test_a_filter_alone_lists_the_latest(product, ask):
    product.transcript().say("First.").reply("Noted.").say("Second.")
    assert ask.texts("", role="user") == ["Second.", "First."]
