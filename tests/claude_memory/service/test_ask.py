"""`ask` with a scripted model, and corpora."""

import re

import pytest

from claude_memory.errors import UserError
from claude_memory.records.text import count_tokens
from tests.support.in_process import ingest, operate, stored_messages
from tests.support.model_server import ModelServer

WHY = "I dropped Elasticsearch, since the full-text index answers in 12 ms."
QUESTION = "why is there no second server?"
REWORDED = {"rewordings": ["dropped Elasticsearch"]}


@pytest.fixture(autouse=True)
def history(product):
    product.transcript(days_ago=20).say("Add product search to the catalogue.").reply(WHY)
    recent = product.transcript(days_ago=2).say("Add partial refunds to the invoice page.")
    recent.reply("Refunds can now be partial, and each invoice lists its own. Rounding is open.")
    product.transcript("other").say("Elasticsearch stays in the zeppelin project.")
    ingest()


@pytest.fixture
def model(product):
    with ModelServer() as server:
        product.configure(server.config())
        yield server


def citing(words, text="The index was fast enough.", *more):
    """A step that answers with one statement, citing the evidence that holds the words."""

    def step(request):
        (id,) = re.findall(rf"(?m)^\[(\w+)\].*{words}", request.talk)
        return {"statements": [{"text": text, "cites": [id]}, *more]}

    return step


def ask(product, question=QUESTION, **arguments):
    return operate("ask.ask", product.project(), question=question, **arguments)


def test_the_question_is_reworded_and_the_answer_cites_what_that_found(product, model):
    model.script = [REWORDED, citing("12 ms")]
    shown = product.run("ask", QUESTION)
    (source,) = (message for message in stored_messages() if message.text == WHY)
    assert f"The index was fast enough. {source.id[:8]}\n" in shown
    assert "zeppelin" not in model.requests[1].talk


@pytest.mark.parametrize("cites", [[], ["0badc0de"]])
def test_a_statement_with_no_real_citation_is_dropped(product, model, cites):
    model.script = [REWORDED, citing("12 ms", "True.", {"text": "Invented.", "cites": cites})]
    result = ask(product)
    assert [statement["text"] for statement in result["answer"]] == ["True."]
    assert result["dropped"] == 1


def test_it_says_when_the_history_has_no_answer(product, model):
    model.script = [REWORDED, {"statements": []}]
    assert product.run("ask", QUESTION) == "The history has no answer to this.\n"


def test_with_no_model_it_prints_the_evidence(product):
    assert WHY in product.run("ask", "why did we drop Elasticsearch?")


def test_at_the_daily_cap_it_calls_nothing_and_prints_the_evidence(product, model):
    product.configure(model.config(daily_tokens=100))
    result = ask(product, "Elasticsearch")
    assert model.requests == []
    assert "daily_tokens" in result["note"]
    assert WHY in [item["text"] for item in result["evidence"]]


def test_a_wrong_reply_is_refused_by_its_field(product, model):
    model.script = [REWORDED, {"statements": [{"text": 3}]}]
    with pytest.raises(UserError, match=r"statements\[0\]\.text"):
        ask(product)


def test_a_report_reads_every_session_of_its_period_and_no_other(product, model):
    model.script = [{}, citing("Rounding is open")]
    assert ask(product, "what happened?", since="1w")["answer"]
    assert "Elasticsearch" not in model.requests[1].talk


def test_neither_secrets_nor_excluded_projects_are_sent(product, model):
    product.configure(model.config() + '[capture]\nexclude = ["~/code/other"]')
    model.script = [REWORDED, {}]
    operate("ask.ask", question="is DB_PASSWORD=Marmalade77! for Elasticsearch?")
    assert not re.search("zeppelin|Marmalade", "".join(r.text for r in model.requests))


def test_a_follow_up_has_the_last_answer_and_its_evidence(product, model):
    model.script = [REWORDED, citing("12 ms"), {}, citing("12 ms", "In 12 ms.")]
    ask(product)
    assert ask(product, "how fast?", follow_up=True)["answer"]
    assert "Its answer: The index was fast enough." in model.requests[-1].talk


def test_a_purge_erases_the_last_answer(product, model):
    model.script = [REWORDED, citing("12 ms")]
    (cited,) = ask(product)["evidence"]
    product.run("forget", "--purge", "--yes", cited["id"])
    assert b"fast enough" not in product.stored_bytes()


def found_in(product, corpus, *words):
    return [hit["text"] for hit in product.json("search", "--corpus", corpus, *words)["results"]]


def test_a_corpus_bounds_a_search_and_is_always_current(product):
    product.run("corpus", "save", "billing", "refunds", "--role", "user")
    assert found_in(product, "billing", "add") == ["Add partial refunds to the invoice page."]
    product.transcript().say("Refunds need a second approval.")
    ingest()
    assert len(found_in(product, "billing")) == 2
    assert "--all-projects" not in product.run("search", "--corpus", "billing", "zeppelin")


def test_a_corpus_bounds_a_question(product):
    product.run("corpus", "save", "billing", "refunds")
    evidence = ask(product, "what did we add?", corpus="billing")["evidence"]
    assert ["efunds" in item["text"] for item in evidence] == [True, True]


def test_an_agent_sees_only_its_own_projects_part_of_a_corpus(product):
    product.run("corpus", "save", "all", "Elasticsearch", "--all-projects")
    product.run("corpus", "save", "theirs", "Elasticsearch", "--project", product.project("other"))
    result = operate("search.search", product.project(), as_agent=True, corpus="all")
    assert [hit["text"] for hit in result["results"]] == [WHY]
    with pytest.raises(UserError, match="another project"):
        operate("search.search", product.project(), as_agent=True, corpus="theirs")


def test_a_corpus_is_printed_as_markdown_within_its_budget(product):
    product.run("corpus", "save", "recent", "--since", "90d")
    page = product.json("corpus", "show", "recent", "--tokens", 60)
    assert page["text"].startswith("# recent\n\n## ")
    assert count_tokens(page["text"]) <= 60
    assert page["left_out"] == 4 - page["text"].count("## ")


def test_corpora_are_listed_and_removed(product):
    product.run("corpus", "save", "billing", "refunds")
    assert "billing" in product.run("corpus", "list")
    product.run("corpus", "remove", "billing")
    assert "no corpus 'billing'" in product.attempt("corpus", "show", "billing").stderr


def test_a_corpus_with_a_wrong_filter_is_not_saved(product):
    assert product.attempt("corpus", "save", "odd", "--since", "whenever").returncode
    assert product.json("corpus", "list") == {"corpora": []}
