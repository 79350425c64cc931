import re
import shutil
from pathlib import Path

import pytest

from claude_memory.store import vectors
from tests.support.in_process import operate, read
from tests.support.product import wait_for

MODEL = "Xenova/all-MiniLM-L6-v2"
CACHE = Path(__file__).parents[3] / ".cache" / "models"
FOR_DOWNLOADS = re.compile(r"HF_HUB_|HF_ENDPOINT|SSL_|REQUESTS_CA_|(?:HTTPS?|NO)_PROXY", re.I)
QUESTION = "automobile trouble"
ANSWER = "The car would not start this morning."


def turn_on(product, model):
    product.configure(f'[search]\nsemantic = true\nmodel = "{model}"')


def until_ready(product, count, model=MODEL):
    def is_ready():
        status = product.status()["semantic"]
        assert status["problem"] is None
        return (status["state"], status["vectors"], status["model"]) == ("ready", count, str(model))

    wait_for(is_ready, 300)


def found(product, *query):
    return [result["text"] for result in product.json("search", *query)["results"]]


@pytest.fixture
def served(product, machine_environment):
    product.env |= {k: v for k, v in machine_environment.items() if FOR_DOWNLOADS.match(k)}
    product.env["HF_HOME"] = str(CACHE)
    product.transcript().say(ANSWER).reply("Bananas are yellow.").run("ls")
    product.transcript("blog").say("My car broke down.")
    turn_on(product, MODEL)
    service = product.serve()
    until_ready(product, 3)
    return service


@pytest.mark.parametrize("files", [(), ("tokenizer.json", "model.onnx")])
def test_with_no_usable_model_words_are_searched_and_status_says_why(product, files):
    folder = product.project("model")
    for name in files:
        (folder / name).write_text("broken")
    turn_on(product, folder)
    product.transcript().say(ANSWER)
    product.serve()
    problem = wait_for(lambda: product.status()["semantic"]["problem"])
    assert str(folder) in problem or "onnxruntime tokenizers" in problem
    assert wait_for(lambda: found(product, "car")) == [ANSWER]


def test_semantic_search_is_off_by_default():
    assert operate("status.status")["semantic"]["state"] == "off"


@pytest.mark.semantic
def test_semantic_search_finds_a_message_that_shares_no_word(product, served):
    assert found(product, QUESTION) == [ANSWER]
    assert found(product, QUESTION, "--role", "assistant") == []
    assert found(product, f'"{QUESTION}"') == []
    product.stop(served)
    assert found(product, QUESTION) == [ANSWER]


@pytest.mark.semantic
def test_vectors_resume_and_follow_merges_and_purges(product, served):
    product.stop(served)
    product.transcript().say("The invoice is overdue.")
    operate("capture.ingest")
    assert read(vectors.progress, MODEL) == (3, 1)
    assert found(product, "invoice")[0] == "The invoice is overdue."
    product.run("ingest")
    assert read(vectors.progress, MODEL) == (4, 0)
    operate("projects.merge", sources=[str(product.project("blog"))], target=str(product.project()))
    product.serve()
    until_ready(product, 4)
    assert sorted(found(product, QUESTION)) == ["My car broke down.", ANSWER]
    (result,) = product.json("search", '"would not start"')["results"]
    product.run("forget", result["id"], "--purge", "--yes")
    until_ready(product, 3)
    assert found(product, QUESTION) == ["My car broke down."]


@pytest.mark.semantic
def test_another_model_in_a_folder_makes_its_own_vectors(product, served):
    folder = product.home / "model"
    shutil.copytree(next(CACHE.glob("hub/*MiniLM*/snapshots/*")), folder)
    turn_on(product, folder)
    until_ready(product, 3, folder)
    assert read(vectors.progress, MODEL) == (0, 3)
    assert found(product, QUESTION) == [ANSWER]
