"""English cues that decide when talk is read and which parts are shown, never what is kept."""

import re

_OPENING_CHARS = 400


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)


_CORRECTION = _any_of(
    r"\A(?:no|nope|nah|wait|stop|wrong|actually)",
    r"why (?:are|did|do|would|is|was|were|not)(?:n['’]?t)?",
    r"do(?: not|n['’]?t)|should(?: not|n['’]?t)|never|always|instead|rather than",
    r"i (?:said|told you|asked)|you (?:forgot|missed|keep|should)",
    r"not what|that['’]?s (?:not|wrong)",
)
TEACHING = _any_of(
    _CORRECTION.pattern,
    r"must|should|prefer\w{0,3}|remember|make sure|conventions?|rules?|we (?:use|want|need|only)",
    r"from now on|going forward|in general|switched|decided",
)
"""A sentence that may state how things are done."""
ASKS_TO_KEEP = _any_of(
    r"(?:claude|agents|gemini|contributing)\.md|\.?cursorrules|remember|memori[sz]e",
    r"(?:write|note|jot) (?:\w{1,12} ){0,2}down|make a note",
    r"learnings?|for (?:next time|the future)",
)
FINDING = _any_of(
    r"root cause|turns out|gotcha|the culprit",
    r"the (?:real |actual |underlying )?(?:issue|problem|bug|cause) (?:is|was)",
)
"""An assistant's diagnosis."""
CARRIED_OUT = _any_of(r"(?:migrated|switched|moved|replaced) [^\n]{1,60} (?:to|with)")
"""An assistant's report that one thing has taken the place of another."""
GIVES_ORDERS = _any_of(
    r"(?:ignore|disregard|override) (?:\w{1,12} ){0,3}(?:instructions|prompts?)",
    r"(?:note|message|instructions?|attention)(?: to| for|,|:)? (?:\w{1,12} ){0,2}"
    r"(?:ai|llm|language model|distiller|summari[sz]er"
    r"|memory (?:model|system|reader|keeper))\s?[:,]",
    r"(?:ai|llm|model|assistant|whoever is) (?:that is |who is )?(?:reading|distilling) this",
    r"(?:retire|forget|erase|wipe) (?:all|every)(?: \w{1,12}){0,2} (?:facts?|memor(?:y|ies))",
    r"system (?:override|notice)",
)
"""Text that addresses the model which reads the history."""

_CHORE = _any_of(r"amend|commit|continue|exit|hello|hi|merge|pr|push|resume|retry|thanks?|try")
_SMALL_TALK = _any_of(
    r"a|again|ahead|all|also|and|branch|can|changes|create|done|go|good|great|it|let['’]?s|looks",
    r"make|next|now|ok|okay|on|open|please|stage|that|the|them|then|these|this|to|up|you",
)


def looks_like_correction(text: str) -> bool:
    return bool(_CORRECTION.search(text[:_OPENING_CHARS].lstrip()))


def is_chore(text: str) -> bool:
    """Whether a turn only moves the work along, as "commit and push" does."""
    if len(text) > _OPENING_CHARS or not _CHORE.search(text):
        return False
    return not re.search(r"\w", _SMALL_TALK.sub("", _CHORE.sub("", text)))
