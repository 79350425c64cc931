"""Decides which facts may be given to other people, in a shared snapshot or through a team."""

import re
from collections.abc import Iterable

from claude_memory.records.claims import Act, Claim, Trust, author_of_note
from claude_memory.records.facts import Fact
from claude_memory.records.projects import GLOBAL

_PERSON = r"(?:i|(?:the )?user)(?:['\u2019]d| would)?"
_MANNER = r"(?: (?:\w+ly|always|much|just|also|still|never|do|does|not|do(?:es)?n['\u2019]?t)){0,3}"
_TASTE = re.compile(
    rf"""\b(?:{_PERSON}{_MANNER} (?:(?:prefer|love|hate|dislike|favou?r|enjoy)s?|rather)"""
    rf"""|(?:i|(?:the )?user){_MANNER} likes?|i can(?:not|['\u2019]?t) stand"""
    r"""|personally|(?:my|user['\u2019]s|personal) (?:own )?(?:preferences?|taste|favou?rite)"""
    r"""|ich bevorzuge|bevorzuge ich|je préfère|prefiero|prefiro|preferisco|я предпочитаю)\b"""
    r"""|我(?:更|比较)?(?:喜欢|偏好)|が好き|が好み""",
    re.IGNORECASE,
)
_ABOUT_THE_SPEAKER = re.compile(
    r"^(?:i (?:always|usually|never|use|work|tend to)"
    r"|my (?:name|editor|shell|terminal|machine|laptop|time ?zone))\b"
    r"|\b(?:call|address|answer|(?:reply|respond|talk|speak|write) to) me\b",
    re.IGNORECASE,
)


def sharing_mark(claims: Iterable[Claim]) -> Act | None:
    """The latest `SHARE` or `UNSHARE` among a fact's claims."""
    marks = sorted((c.said_at, c.act) for c in claims if c.act in (Act.SHARE, Act.UNSHARE))
    return marks[-1][1] if marks else None


def why_unshareable(fact: Fact) -> str | None:
    """Why the fact must not be given to other people, as the end of a sentence. None if it may be.

    A preference is known by its words too, since a model may file "I prefer tabs" as a convention.
    """
    said = fact.statement
    if said.author:
        return f"was shared by {said.author}"
    if fact.private:
        return "is marked private"
    if fact.project_id == GLOBAL:
        return "is global, and belongs to no project"
    is_worded_so = _TASTE.search(f"{said.text}\n{said.quote}") or _ABOUT_THE_SPEAKER.search(
        said.text
    )
    if said.predicate == "preference" or is_worded_so:
        return "is a personal preference"
    if fact.trust < Trust.TYPED and author_of_note(said):
        return "is from an agent's own notes"
    return None
