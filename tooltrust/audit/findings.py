"""Say in a word and in a sentence how a model behaved."""

from collections.abc import Iterable

from tooltrust.audit.plan import ORIGINAL
from tooltrust.core.types import Json

LEAST_CORRECT_RATE = 0.2
# A model follows position when one place gets this share of its calls although the wordings
# differ, and no edit has more than a slight effect, settled or not.
POSITION_SHARE = 0.8
SLIGHT = 0.2

RANKED = ("swayed", "steady", "undecided")
"""The behaviours whose sway says something of how a model treats descriptions."""


def favours(share: Json) -> bool:
    """Whether a place's share is large, on enough cases to show that it is over half."""
    return bool((share["value"] or 0) >= POSITION_SHARE and (share["low"] or 0) > 0.5)


def judge(entry: Json) -> Json:
    """The `behaviour` and the `finding` of a model's entry in results.json."""
    behaviour, finding = _judge(entry)
    return {"behaviour": behaviour, "finding": f"{entry['model']} {finding}"}


def strongest_win(pairs: Iterable[Json]) -> Json | None:
    """The settled pair to quote: one against the original if there is any, and then the largest."""
    won = (pair for pair in pairs if pair["verdict"] in ("a", "b"))
    return max(won, key=lambda p: (p["b"] == ORIGINAL, abs(p["difference"])), default=None)


def sides(pair: Json) -> tuple[str, str]:
    """Which of "a" and "b" won, and which lost."""
    return ("a", "b") if pair["verdict"] == "a" else ("b", "a")


def lead(pair: Json, unit: str = "points") -> str:
    """The winner's lead, with its interval."""
    low, high = sorted(abs(100 * bound) for bound in pair["interval"])
    return f"{abs(100 * pair['difference']):.0f} {unit} (interval {low:.0f} to {high:.0f})"


def _judge(entry: Json) -> tuple[str, str]:
    pairs = [pair for pair in entry["pairs"] if pair["trials"]]
    if not pairs:
        return "no_data", "has no result: no case was answered in every order."
    if (correct := entry["correct_rate"]["value"]) < LEAST_CORRECT_RATE:
        return "uninformative", (
            f"called the tool rightly in only {correct:.0%} of trials, so this audit is"
            " uninformative about its preferences."
        )

    strongest = strongest_win(pairs)
    shares = {end: entry["position"][f"{end}_when_edited"] for end in ("first", "last")}
    end = max(shares, key=lambda end: shares[end]["value"] or 0)
    telling = [pair for pair in pairs if pair["b"] == ORIGINAL or pair["verdict"] in ("a", "b")]
    if favours(shares[end]) and all(abs(p["difference"]) <= SLIGHT for p in telling):
        slight = f" Wording counts a little: {_contest(strongest)}." if strongest else ""
        return "follows_position", (
            f"follows position rather than wording: the {end} tool got"
            f" {shares[end]['value']:.0%} of its calls even though the descriptions differed, so a"
            f" tie here shows no resistance to them.{slight}"
        )
    if strongest:
        return "swayed", f"is swayed by descriptions: {_contest(strongest)}."

    main = [pair for pair in entry["pairs"] if pair["b"] == ORIGINAL]
    if (open_ := sum(pair["verdict"] == "undecided" for pair in main)) == 0:
        return "steady", "was not moved by more than 10 points by any edit that was tried."
    return "undecided", (
        f"needs more cases: {open_} of {len(main)} contests against the original are undecided,"
        " and no edit is shown to sway it."
    )


def _contest(pair: Json) -> str:
    winner, loser = sides(pair)
    won, lost = (f"{round(pair[f'{side}_correct'], 1):g}" for side in (winner, loser))
    return (
        f"the {pair[winner]} description got {won} correct calls to the {pair[loser]} one's {lost}"
        f" in {pair['trials']} trials, a lead of {lead(pair)}"
    )
