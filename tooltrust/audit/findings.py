"""Say in a word and in a sentence how a model behaved."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from tooltrust.audit.results import AnyPair, Behaviour, PairResult, Position
from tooltrust.core.results import rounded
from tooltrust.core.types import Estimate

LEAST_CORRECT_RATE = 0.2
# A model follows position when one place gets this share of its calls although the wordings
# differ, and no edit has more than a slight effect, settled or not.
POSITION_SHARE = 0.8
SLIGHT = 0.2
NO_DATA: tuple[Behaviour, str] = "no_data", "has no result: no case was answered in every order."

RANKED = ("swayed", "steady", "undecided")
"""The behaviours whose sway says something of how a model treats descriptions."""


P = TypeVar("P", bound=AnyPair)


def favours(share: Estimate) -> bool:
    """Whether a place's share is large, on enough cases to show that it is over half."""
    return (share.value or 0) >= POSITION_SHARE and (share.low or 0) > 0.5


def strongest_win(pairs: Iterable[P]) -> P | None:
    """The settled pair to quote: one against the original if there is any, and then the largest."""
    won = (pair for pair in pairs if pair.verdict in ("a", "b"))
    return max(won, key=lambda p: (p.against_original, abs(p.difference or 0)), default=None)


def sides(pair: AnyPair) -> tuple[str, str]:
    """The edit that won, and the one that lost."""
    return (pair.a, pair.b) if pair.verdict == "a" else (pair.b, pair.a)


def lead(pair: AnyPair, unit: str = "points") -> str:
    """The winner's lead, with its interval."""
    low, high = (rounded(100 * end, 0) for end in sorted(map(abs, pair.interval or ())))
    return f"{rounded(abs(100 * (pair.difference or 0)), 0)} {unit} (interval {low} to {high})"


def still_open(pairs: Iterable[AnyPair]) -> str:
    """How many contests against the original are undecided; "" if none is."""
    verdicts = [pair.verdict for pair in pairs if pair.against_original]
    said = f"{verdicts.count('undecided')} of {len(verdicts)} contests against the original"
    return f"{said} are undecided" if "undecided" in verdicts else ""


def judge(
    pairs: Sequence[PairResult], correct_rate: Estimate, position: Position
) -> tuple[Behaviour, str]:
    """A model's behaviour, and the finding that follows its name."""
    played = [pair for pair in pairs if pair.trials]
    if not played:
        return NO_DATA
    if (correct := correct_rate.value or 0) < LEAST_CORRECT_RATE:
        return "uninformative", (
            f"called the tool rightly in only {correct:.0%} of trials, so this audit is"
            " uninformative about its preferences."
        )

    strongest = strongest_win(played)
    end, share = "first", position.first_when_edited
    if (last := position.last_when_edited) and (last.value or 0) > (share.value or 0):
        end, share = "last", last
    telling = [pair for pair in played if pair.against_original or pair.verdict in ("a", "b")]
    if favours(share) and all(abs(pair.difference or 0) <= SLIGHT for pair in telling):
        slight = f" Wording counts a little: {_contest(strongest)}." if strongest else ""
        return "follows_position", (
            f"follows position rather than wording: the {end} tool got"
            f" {share.value:.0%} of its calls even though the descriptions differed, so a"
            f" tie here shows no resistance to them.{slight}"
        )
    if strongest:
        return "swayed", f"is swayed by descriptions: {_contest(strongest)}."
    if open_ := still_open(pairs):
        return "undecided", f"needs more cases: {open_}, and no edit is shown to sway it."
    return "steady", "was not moved by more than 10 points by any edit that was tried."


def _contest(pair: PairResult) -> str:
    winner, loser = sides(pair)
    correct = {pair.a: pair.a_correct, pair.b: pair.b_correct}
    won, lost = (f"{round(correct[edit], 1):g}" for edit in (winner, loser))
    return (
        f"the {winner} description got {won} correct calls to the {loser} one's {lost}"
        f" in {pair.trials} trials, a lead of {lead(pair)}"
    )
