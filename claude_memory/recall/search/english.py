"""English stop words, word forms and stemming for queries. Other languages match literally."""

import re

_STOP_WORDS = """a about after again all also am an and any are as at be because been before being
    both but by can could d did didn do does doesn doing don each for from had has have having he
    her here hers him his how i if in into is isn it its just ll m may me might more most much my
    no nor not of on once only or other our ours out over own re s same shall she should so some
    such t than that the their theirs them then there these they this those through to too until up
    us ve very was wasn we were what when where whether which while who whom whose why will with
    would you your yours"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_IRREGULAR = """become became; begin began begun; break broke broken; bring brought; build built;
    buy bought; catch caught; child children; choose chose chosen; come came; draw drew drawn;
    drive drove driven; eat ate eaten; fall fell fallen; feel felt; find found; fly flew flown;
    forget forgot forgotten; freeze froze frozen; get got gotten; give gave given; go went gone;
    grow grew grown; hang hung; hear heard; hide hid hidden; hold held; index indices; keep kept;
    know knew known; leave left; lose lost; make made; mean meant; meet met; pay paid;
    person people; rebuild rebuilt; rewrite rewrote rewritten; run ran; say said; see saw seen;
    sell sold; send sent; speak spoke spoken; spend spent; take took taken; teach taught; tell told;
    think thought; throw threw thrown; win won; write wrote written"""
_FORMS = {word: tuple(group.split()) for group in _IRREGULAR.split(";") for word in group.split()}
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|y|(?:at)?ions?|ments?|ings?|ed|es|ly|e|(?<!s)s)$")
_DOUBLED = re.compile(r"(?<=\w{2})([bgmnprt])\1$")
SENTENCE_END = re.compile(r"\n|(?<=[.!?;])\s|(?<=[。！？])")

ASKS_OWN_WORDS = re.compile(
    r"\b(?:did i|have i|was i|i (?:said|asked|told|wanted|meant|suggested|mentioned|requested)"
    r"|my (?:request|instructions?|feedback|preference|idea|words)|the user (?:said|asked|want))",
    re.I,
)
SAYING = ("say", "said", "ask", "asked", "tell", "told", "want", "wanted", "mention", "regarding")
"""Words that are dropped from a question about what the user said, as they are not its topic."""
NARRATION = re.compile(
    r"\b(?:let me|let's|i'll|i will|i need to|now (?:i|let|add|update|run))\b|:\s*$", re.I
)
ERROR_LINE = re.compile(
    r"(?:Error|Exception)\b:|\b(?:FAIL|FAILED|ERROR|ERR!|E[A-Z]{4,12}:|Traceback \()"
    r"|\b(?i:error|fatal|panic|failed|undefined)(?:\[\w{1,12}\]| TS\d{1,5})?:"
    r"|: (?i:command not found|no such |permission denied|connection refused|cannot |failed to )"
    r"|\.\w{1,4}:\d{1,6}:\d{1,4}: "
)
"""How programs report an error, as opposed to how people talk about one."""


def forms(word: str) -> tuple[str, ...]:
    """The word's irregular forms, which no stemmer would reach, or else the word alone."""
    return _FORMS.get(word, (word,))


def root(word: str) -> str:
    """A rough stem: a prefix that the word's regular forms share. The index stems more finely."""
    cut = _ENDING.sub("", word)
    return _DOUBLED.sub(r"\1", cut) if cut != word else word
