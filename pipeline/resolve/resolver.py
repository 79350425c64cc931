"""The truth maintenance rules: how each claim adds, confirms, disputes or retires a belief."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from claude_memory.pipeline.resolve.beliefs import (
    STANDING,
    Belief,
    CurrentBeliefs,
    is_vouched_for,
    opposed,
)
from claude_memory.pipeline.resolve.match_keys import MatchKeys, match_keys_of
from claude_memory.records.claims import MARKS, Act, By, Claim, Origin, Statement, Trust
from claude_memory.records.facts import Status
from claude_memory.records.predicates import PredicatePolicy
from claude_memory.records.times import Millis

MIN_QUOTE_OVERLAP = 0.6


class Resolver:
    """The state of one fold. `apply` takes claims in the order in which they were said.

    At most one of two contradicting beliefs is active. A claim never displaces a belief with higher
    trust, and displaces one with equal trust only if it states a change. Retired beliefs remain as
    history. A teammate's belief that is displaced stays in conflict with its rival, until the user
    settles that.
    """

    def __init__(
        self, policies: Mapping[str, PredicatePolicy], expiry: Callable[[Belief], Millis | None]
    ) -> None:
        self._policies = policies
        self._expiry = expiry
        self._current = CurrentBeliefs()
        self._by_evidence: defaultdict[str, list[tuple[Claim, Belief]]] = defaultdict(list)
        self._by_receipt: dict[str, Belief] = {}
        self._by_action: dict[str, Belief] = {}
        self._changed: dict[Belief, None] = {}
        """Each change to a belief comes with a call of `_attach` or `_dispute`, which note it."""

    def take_changed(self) -> list[Belief]:
        """The beliefs that have been added or changed since the last call."""
        changed, self._changed = self._changed, {}
        return list(changed)

    def apply(self, claim: Claim) -> None:
        keys = match_keys_of(claim.statement, self._policies)
        if claim.act is Act.STATE:
            self._state(claim, keys)
        elif (belief := self._target_of(claim, keys)) is None:
            return
        elif claim.act is Act.RETIRE:
            self._withdraw(belief, claim)
        elif _may_correct(claim, belief):
            self._attach(claim, belief)
            self._correct(belief, claim, keys)

    def _state(self, claim: Claim, keys: MatchKeys) -> None:
        said = claim.statement
        belief = self._by_receipt.get(claim.target)
        if belief is None or belief.valid_to is not None:
            belief = self._current.same_as(keys) or self._distilled_twice(claim, keys)
        if belief and belief.status is Status.FORGOTTEN and _restated_by_user(claim):
            self._current.remove(belief)
            belief = None
        if belief is None:
            self._current.add(belief := Belief(said, keys))
        self._attach(claim, belief)
        self._by_evidence[claim.message_id or said.quote].append((claim, belief))
        self._by_receipt[claim.id] = belief
        if claim.action:
            self._by_action[claim.action] = belief
        if belief.status is Status.PROPOSED and said.proposed:
            belief.trust = max(belief.trust, claim.trust)
        elif belief.status is not Status.FORGOTTEN and not said.proposed:
            self._affirm(belief, claim, keys)

    def _affirm(self, belief: Belief, claim: Claim, keys: MatchKeys) -> None:
        """Give a belief the wording and trust of a plain statement of it, and have it hold."""
        said, freed = claim.statement, []
        if belief.status is Status.PROPOSED:
            belief.trust = claim.trust
            self._reword(belief, said, keys)
        elif belief.statement.author and not said.author:
            freed = self._adopt(belief, said, keys)
        elif keys.version and not belief.keys.version and not said.author:
            self._reword(belief, said, keys)
        if not (claim.target or said.author) and _may_correct(claim, belief):
            belief.statement = _enriched(belief.statement, said)
        belief.trust = max(belief.trust, claim.trust)
        self._activate_and_replace(belief, said, claim.said_at, claim.trust)
        self._reconsider(freed, claim.said_at, None)

    def _adopt(self, belief: Belief, said: Statement, keys: MatchKeys) -> list[Belief]:
        """Make a teammate's belief the person's own, to be judged anew. Returns its challengers."""
        self._reword(belief, said, keys)
        self._dispute(belief, None)
        belief.status = Status.PROPOSED
        return self._free_challengers(belief)

    def _correct(self, belief: Belief, claim: Claim, keys: MatchKeys) -> None:
        at, said = claim.said_at, belief.statement
        if claim.act is Act.APPROVE and belief.lost_its_successor:
            self._reinstate(belief)
            self._activate(belief, at, belief.trust, supersedes=False)
            return
        if belief.retired and claim.act in (Act.APPROVE, Act.EDIT) and is_vouched_for([claim]):
            self._reinstate(belief)
        if claim.act is Act.FORGET:
            self._close(belief, Status.FORGOTTEN, at)
        elif claim.act is Act.PROMOTE:
            belief.promoted = True
            self._close(belief, Status.SUPERSEDED, at)
        elif claim.act is Act.EDIT:
            self._edit(belief, claim, keys)
        elif claim.act not in MARKS and belief.status in (*STANDING, Status.PROPOSED):
            belief.trust = max(belief.trust, min(claim.trust, Trust.TYPED))
            if claim.act is Act.APPROVE:
                self._activate_and_replace(belief, said, at, belief.trust)
            else:
                trust = Trust.COMMAND if claim.trust >= Trust.TYPED else claim.trust
                self._activate(belief, at, trust, supersedes=True, settles=True)

    def _edit(self, belief: Belief, claim: Claim, keys: MatchKeys) -> None:
        """Reword a belief. A person's edit also vouches for it, and may correct the name in it."""
        belief.edit = claim.statement
        if not is_vouched_for([claim]) or belief.valid_to is not None:
            return
        belief.trust = max(belief.trust, Trust.TYPED)
        if keys.name and keys.slot == belief.keys.slot:
            self._reword(belief, replace(belief.statement, object=claim.statement.object), keys)
            if belief.status is Status.ACTIVE and keys.exclusive_key:
                self._current.exclusive_holders[keys.exclusive_key] = belief
        if belief.status is Status.PROPOSED:
            self._activate_and_replace(belief, belief.statement, claim.said_at, belief.trust)

    def _withdraw(self, belief: Belief, claim: Claim) -> None:
        """Retire a belief, in favour of the one that the same action stated, if there is one.

        One that a person has vouched for stays, and its would-be successor disputes it.
        """
        successor = self._by_action.get(claim.action)
        if belief.valid_to is not None or successor is belief:
            return
        if not is_vouched_for(belief.claims):
            self._attach(claim, belief)
            belief.retired = True
            freed = self._retire(belief, Status.SUPERSEDED, claim.said_at, successor)
            self._reconsider(freed, claim.said_at, successor)
        elif (
            successor
            and successor.status is belief.status is Status.ACTIVE
            and not (is_vouched_for(successor.claims) or successor.challengers)
        ):
            self._current.release_exclusive(successor)
            self._dispute(successor, belief)
            if successor.active_from == claim.said_at:
                successor.active_from = None

    def _reinstate(self, belief: Belief) -> None:
        """Take back a retirement, which leaves the belief as a proposal to be activated."""
        belief.retired, belief.valid_to, belief.successor = False, None, None
        belief.status = Status.PROPOSED
        self._current.add(belief)

    def _activate_and_replace(
        self, belief: Belief, said: Statement, at: Millis, trust: Trust
    ) -> None:
        """Activate a belief and, if it states a change, retire the old value, named or implied."""
        if said.replaces or said.supersedes:
            self._activate(belief, at, trust, True, self._current.replaced(said.replaces, belief))
        else:
            self._activate(belief, at, trust, supersedes=False)

    def _activate(
        self,
        belief: Belief,
        at: Millis,
        trust: Trust,
        supersedes: bool,
        old: Iterable[Belief] = (),
        settles: bool = False,
    ) -> None:
        """Make a belief active, unless it contradicts one that it is too weak to displace."""
        rivals = self._current.contradicting(belief, loosely=supersedes)
        rivals += old
        rivals += [belief.disputes] if belief.disputes else []
        if supersedes or trust is Trust.COMMAND:
            rivals += belief.challengers

        def yields(rival: Belief) -> bool:
            wins_a_tie = supersedes or bool(rival.statement.author and not belief.statement.author)
            return trust > rival.trust or (wins_a_tie and trust == rival.trust)

        blocker = next((r for r in rivals if r.status is Status.ACTIVE and not yields(r)), None)
        if blocker and belief.status is not Status.ACTIVE:
            self._dispute(belief, blocker)
            return
        self._dispute(belief, None)
        freed: list[Belief] = []
        for rival in rivals:
            if rival.status not in STANDING or not yields(rival):
                continue
            if rival.statement.author and not settles:
                self._current.release_exclusive(rival)
                self._dispute(rival, belief)
                freed += self._free_challengers(rival)
            else:
                freed += self._retire(rival, Status.SUPERSEDED, at, belief)
        belief.status = Status.ACTIVE
        belief.active_from = belief.active_from or at
        if belief.keys.exclusive_key:
            self._current.exclusive_holders[belief.keys.exclusive_key] = belief
        self._reconsider(freed, at, belief)

    def _close(self, belief: Belief, status: Status, at: Millis) -> None:
        self._reconsider(self._retire(belief, status, at, None), at, None)

    def _retire(
        self, belief: Belief, status: Status, at: Millis, successor: Belief | None
    ) -> list[Belief]:
        """End a belief, and return those that were disputing it."""
        self._dispute(belief, None)
        if status is Status.FORGOTTEN:
            self._current.release_exclusive(
                belief
            )  # It stays current, to absorb an agent's restatements.
        else:
            self._current.remove(belief)
        if belief.valid_to is None:
            belief.valid_to, belief.successor = at, successor
        belief.status = status
        return self._free_challengers(belief)

    def _free_challengers(self, belief: Belief) -> list[Belief]:
        freed = list(belief.challengers)
        for challenger in freed:
            self._dispute(challenger, None)
        return freed

    def _reconsider(self, freed: list[Belief], at: Millis, successor: Belief | None) -> None:
        """Expire, supersede or activate each disputed belief whose rival has just been retired."""
        for belief in freed:
            if belief.status is not Status.DISPUTED:
                continue
            if (expiry := self._expiry(belief)) is not None and expiry <= at:
                self._retire(belief, Status.EXPIRED, expiry, None)
            elif successor and _is_ended_by(belief, successor):
                self._retire(belief, Status.SUPERSEDED, at, successor)
            else:
                self._activate(belief, at, belief.trust, supersedes=False)

    def _attach(self, claim: Claim, belief: Belief) -> None:
        self._changed[belief] = None
        belief.claims.append(claim)

    def _dispute(self, belief: Belief, holder: Belief | None) -> None:
        """Record that `belief` disputes `holder`, or with None, that it disputes nothing."""
        self._changed[belief] = None
        if belief.disputes:
            del belief.disputes.challengers[belief]
        belief.disputes = holder
        if holder:
            holder.challengers[belief] = None
            belief.status = Status.DISPUTED

    def _reword(self, belief: Belief, said: Statement, keys: MatchKeys) -> None:
        if belief.keys is not keys:
            self._current.remove(belief)
            belief.statement, belief.keys = said, keys
            self._current.add(belief)

    def _distilled_twice(self, claim: Claim, keys: MatchKeys) -> Belief | None:
        """The belief that another distiller derived from the same quote, if both are rules."""
        earlier = self._by_evidence.get(claim.message_id or "", [])
        taken = {belief for other, belief in earlier if other.origin is claim.origin}
        for other, belief in earlier:
            both_rules = not keys.name and not belief.keys.name
            if (
                both_rules
                and belief not in taken
                and belief.valid_to is None
                and _quote_overlap(other, claim) >= MIN_QUOTE_OVERLAP
            ):
                return belief
        return None

    def _target_of(self, correction: Claim, keys: MatchKeys) -> Belief | None:
        """The belief that a correction is aimed at.

        Tried in order: the receipt that it names; the same message and statement; the same match
        keys; the same message and an overlapping quote, since a rebuild may have worded the
        statement differently.
        """
        if named := self._by_receipt.get(correction.target):
            return named
        said = correction.statement
        evidenced = self._by_evidence.get(correction.message_id or said.quote, [])[::-1]
        for claim, belief in evidenced:
            if (claim.statement.predicate, claim.statement.object) == (said.predicate, said.object):
                return belief
        redistilled = (
            belief
            for claim, belief in evidenced
            if _quote_overlap(claim, correction) and belief.keys.name == keys.name
        )
        return self._current.same_as(keys) or next(redistilled, None)


def _may_correct(claim: Claim, belief: Belief) -> bool:
    """A model may correct what no person has vouched for; anyone else, what does not outrank it."""
    if claim.origin is Origin.MODEL:
        return not is_vouched_for(belief.claims)
    return claim.trust >= min(belief.trust, Trust.TYPED)


def _enriched(held: Statement, restated: Statement) -> Statement:
    """The statement with the reason, `when` and greater weight that a restatement brings."""
    if (held.reason, held.when, held.weight) == (restated.reason, restated.when, restated.weight):
        return held
    return replace(
        held,
        reason=held.reason or restated.reason,
        when=held.when or restated.when,
        weight=max(held.weight, restated.weight),
    )


def _restated_by_user(claim: Claim) -> bool:
    """Whether the user has stated it again themselves, which revives a forgotten fact."""
    return claim.by is not By.IMPORT and claim.trust >= Trust.TYPED and not claim.statement.proposed


def _is_ended_by(disputed: Belief, successor: Belief) -> bool:
    """Whether a disputed belief contradicts its rival's successor too, and so is over."""
    if disputed is successor or disputed.statement.author:
        return False
    one, other = disputed.keys, successor.keys
    same_exclusive_key = one.exclusive_key is not None and one.exclusive_key == other.exclusive_key
    return same_exclusive_key or (one.key == other.key and opposed(one, other))


def _quote_overlap(one: Claim, other: Claim) -> float:
    short, long = sorted((one.statement.quote, other.statement.quote), key=len)
    return len(short) / len(long) if short and short.rstrip(".!") in long else 0
