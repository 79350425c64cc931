"""The rules of truth maintenance, applied to one claim after another in the order of saying."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from claude_memory.pipeline.resolve.beliefs import STANDING, Belief, CurrentBeliefs, opposed
from claude_memory.pipeline.resolve.match_keys import MatchKeys, match_keys_of
from claude_memory.records.claims import Act, By, Claim, Statement, Trust
from claude_memory.records.facts import Status
from claude_memory.records.predicates import PredicatePolicy
from claude_memory.records.times import Millis

MIN_QUOTE_SHARED = 0.6


class Resolver:
    def __init__(
        self, policies: Mapping[str, PredicatePolicy], expiry: Callable[[Belief], Millis | None]
    ) -> None:
        self.beliefs: list[Belief] = []
        self._policies = policies
        self._expiry = expiry
        self._current = CurrentBeliefs()
        self._by_evidence: defaultdict[str, list[tuple[Claim, Belief]]] = defaultdict(list)

    def apply(self, claim: Claim) -> None:
        meaning = match_keys_of(claim.statement, self._policies)
        if claim.act is Act.STATE:
            self._state(claim, meaning)
        elif (belief := self._corrected_by(claim, meaning)) and claim.trust >= min(
            belief.trust, Trust.TYPED
        ):
            belief.claims.append(claim)
            self._correct(belief, claim)

    def _state(self, claim: Claim, meaning: MatchKeys) -> None:
        said = claim.statement
        belief = self._current.same_as(meaning) or self._distilled_twice(claim, meaning)
        if belief and belief.status is Status.FORGOTTEN and _said_anew(claim):
            self._current.remove(belief)
            belief = None
        if belief is None:
            self.beliefs.append(belief := Belief(said, meaning))
            self._current.add(belief)
        belief.claims.append(claim)
        self._by_evidence[claim.message_id or said.quote].append((claim, belief))
        if belief.status is Status.PROPOSED and said.proposed:
            belief.trust = max(belief.trust, claim.trust)
        elif belief.status is not Status.FORGOTTEN and not said.proposed:
            if belief.status is Status.PROPOSED:
                belief.trust = claim.trust
                self._reword(belief, said, meaning)
            elif meaning.version and not belief.meaning.version:
                self._reword(belief, said, meaning)
            belief.trust = max(belief.trust, claim.trust)
            self._put_forward(belief, said, claim.said_at, claim.trust)

    def _correct(self, belief: Belief, claim: Claim) -> None:
        at, said = claim.said_at, belief.statement
        if claim.act is Act.FORGET:
            self._close(belief, Status.FORGOTTEN, at)
        elif claim.act is Act.PROMOTE:
            belief.promoted = True
            self._close(belief, Status.SUPERSEDED, at)
        elif belief.status in (*STANDING, Status.PROPOSED):
            belief.trust = max(belief.trust, min(claim.trust, Trust.TYPED))
            if claim.act is Act.APPROVE:
                self._put_forward(belief, said, at, belief.trust)
            else:
                force = Trust.COMMAND if claim.trust >= Trust.TYPED else claim.trust
                self._assert(belief, at, force, supersedes=True)

    def _put_forward(self, belief: Belief, said: Statement, at: Millis, force: Trust) -> None:
        """A change also ends the old value that it names, or else the one that it implies."""
        if said.replaces:
            self._assert(belief, at, force, True, self._current.named(said.replaces, belief))
        elif said.supersedes:
            self._assert(belief, at, force, True, self._current.implied(belief))
        else:
            self._assert(belief, at, force, supersedes=False)

    def _assert(
        self, belief: Belief, at: Millis, force: Trust, supersedes: bool, old: Iterable[Belief] = ()
    ) -> None:
        """Make a belief active, unless it contradicts one that it is too weak to displace."""
        rivals = self._current.contradicting(belief, loosely=supersedes)
        rivals += old
        rivals += [belief.disputes] if belief.disputes else []
        if supersedes or force is Trust.COMMAND:
            rivals += belief.challengers

        def yields(rival: Belief) -> bool:
            return force > rival.trust or (supersedes and force == rival.trust)

        blocker = next((r for r in rivals if r.status is Status.ACTIVE and not yields(r)), None)
        if blocker and belief.status is not Status.ACTIVE:
            self._dispute(belief, blocker)
            return
        self._dispute(belief, None)
        freed: list[Belief] = []
        for rival in rivals:
            if rival.status in STANDING and yields(rival):
                freed += self._retire(rival, Status.SUPERSEDED, at, belief)
        belief.status = Status.ACTIVE
        belief.active_from = belief.active_from or at
        if belief.meaning.seat:
            self._current.seats[belief.meaning.seat] = belief
        self._reconsider(freed, at, belief)

    def _close(self, belief: Belief, status: Status, at: Millis) -> None:
        self._reconsider(self._retire(belief, status, at, None), at, None)

    def _retire(
        self, belief: Belief, status: Status, at: Millis, successor: Belief | None
    ) -> list[Belief]:
        """End a belief, and return those that were disputing it."""
        self._dispute(belief, None)
        if status is Status.FORGOTTEN:
            self._current.unseat(belief)  # It stays current, to absorb an agent's restatements.
        else:
            self._current.remove(belief)
        if belief.valid_to is None:
            belief.valid_to, belief.successor = at, successor
        belief.status = status
        freed = list(belief.challengers)
        for challenger in freed:
            self._dispute(challenger, None)
        return freed

    def _reconsider(self, freed: list[Belief], at: Millis, successor: Belief | None) -> None:
        """A dispute's loser is gone. Each challenger goes with it, or gets its turn."""
        for belief in freed:
            if belief.status is not Status.DISPUTED:
                continue
            if (expiry := self._expiry(belief)) is not None and expiry <= at:
                self._retire(belief, Status.EXPIRED, expiry, None)
            elif successor and _clash(belief.meaning, successor.meaning):
                self._retire(belief, Status.SUPERSEDED, at, successor)
            else:
                self._assert(belief, at, belief.trust, supersedes=False)

    def _dispute(self, belief: Belief, holder: Belief | None) -> None:
        if belief.disputes:
            del belief.disputes.challengers[belief]
        belief.disputes = holder
        if holder:
            holder.challengers[belief] = None
            belief.status = Status.DISPUTED

    def _reword(self, belief: Belief, said: Statement, meaning: MatchKeys) -> None:
        if belief.meaning is not meaning:
            self._current.remove(belief)
            belief.statement, belief.meaning = said, meaning
            self._current.add(belief)

    def _distilled_twice(self, claim: Claim, meaning: MatchKeys) -> Belief | None:
        """A rule that another distiller took from the same words is the same rule."""
        earlier = self._by_evidence.get(claim.message_id or "", [])
        taken = {belief for other, belief in earlier if other.origin is claim.origin}
        for other, belief in earlier:
            both_rules = not meaning.name and not belief.meaning.name
            if (
                both_rules
                and belief not in taken
                and belief.valid_to is None
                and _quote_shared(other, claim) >= MIN_QUOTE_SHARED
            ):
                return belief
        return None

    def _corrected_by(self, correction: Claim, meaning: MatchKeys) -> Belief | None:
        """By its evidence and meaning; by its meaning; or by its evidence, distilled anew."""
        said = correction.statement
        evidenced = self._by_evidence.get(correction.message_id or said.quote, [])[::-1]
        for claim, belief in evidenced:
            if (claim.statement.predicate, claim.statement.object) == (said.predicate, said.object):
                return belief
        redistilled = (
            belief
            for claim, belief in evidenced
            if _quote_shared(claim, correction) and belief.meaning.name == meaning.name
        )
        return self._current.same_as(meaning) or next(redistilled, None)


def _said_anew(claim: Claim) -> bool:
    return claim.by is not By.IMPORT and claim.trust >= Trust.TYPED and not claim.statement.proposed


def _clash(one: MatchKeys, other: MatchKeys) -> bool:
    same_seat = one.seat is not None and one.seat == other.seat
    return same_seat or (one.key == other.key and opposed(one, other))


def _quote_shared(one: Claim, other: Claim) -> float:
    short, long = sorted((one.statement.quote, other.statement.quote), key=len)
    return len(short) / len(long) if short and short.rstrip(".!") in long else 0
