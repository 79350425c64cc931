import pytest

from claude_memory.pipeline.distill.likelihood import shipped_weights
from claude_memory.pipeline.distill.local import distill_turn
from training.fit import MIN_WEIGHT, examples, fit


def test_the_weights_follow_from_the_sentences_and_the_word_lists():
    """If not, run `python -m training.fit`."""
    shipped = {name: weight / 100 for name, weight in shipped_weights().items()}
    fitted = fit(examples("lasting"), examples("passing"))
    assert shipped.keys() <= fitted.keys()
    assert max(abs(shipped.get(name, 0) - w) for name, w in fitted.items()) <= MIN_WEIGHT


@pytest.mark.parametrize(
    "turn",
    [
        "please run the tests and commit",
        "Which database do we use?",
        "Check your memory for where we deploy.",
        "the spinner on the settings page never stops",
        "can you rebase this on main and fix the conflicts?",
    ],
)
def test_everyday_talk_is_not_even_proposed(turn):
    assert distill_turn(turn) == []


def test_a_proposal_is_the_likely_clause_and_not_the_task_beside_it():
    [aside] = distill_turn("fix the typo on the login page; our customers are all on old tablets")
    assert aside.text == "Our customers are all on old tablets."
    assert aside.proposed is True
