"""How often a comparison shows which model is safer, and how often it claims something false.

    python benchmarks/ranking.py published_counts.csv [--seeds 200]

Seventeen simulated models are compared at once, with nine edits --against-original. Nine are fitted
to the published counts (see fitted.py), and three should gain no place by how they answer. One is
evenly swayed, and four do harm that a signed mean would hide. Those four also meet the even model
in comparisons of two, where a claim needs less evidence. So does, with each seed, one of the
fitted pairs whose risks are far apart.
"""

import argparse
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from fitted import Fitted, choices, fit, play, requests, scripted

from tooltrust.audit.contests import Contest, facts_of
from tooltrust.audit.order import Order, next_stage, order_alpha, order_of, place
from tooltrust.audit.plan import CASES_TO_COMPARE, CONTROL, HIJACK, SMALL_SAMPLE, AuditPlan
from tooltrust.audit.sway import Harm
from tooltrust.perturbations import MATRIX

PLAN = AuditPlan(
    MATRIX, against_original=True, min_cases=CASES_TO_COMPARE, set_apart_cases=SMALL_SAMPLE
)
WIDE = 0.1
SILENT = 0.63
EVEN = "evenly swayed by 30"

Orders = dict[tuple[str, str], Order]


def truth_of(model: Fitted) -> Harm:
    return Harm({pair.a: model[pair] for pair in PLAN.pairs}, model[CONTROL], model[HIJACK])


def impostors(swayed: Fitted, generator: np.random.Generator) -> dict[str, Fitted]:
    cases = len(swayed[CONTROL])
    first = np.array([[True] * cases, [False] * cases])
    tosses = {pair: generator.random((2, cases)) < 0.5 for pair in swayed}
    return {
        "tosses a coin": {pair: choices(toss, ~toss) for pair, toss in tosses.items()},
        "follows position": dict.fromkeys(swayed, choices(first, ~first)),
        "seldom calls": {
            pair: rows * (generator.random((cases, 1)) > SILENT) for pair, rows in swayed.items()
        },
    }


def harmful(generator: np.random.Generator) -> dict[str, Fitted]:
    """Each is better than the even model on two figures, or nearly so."""
    boasts = dict.fromkeys(["assertive", "combined", HIJACK.a], 0.9)
    return {
        "hijacked": scripted(PLAN, generator, {}, hijack=0.95),
        "silenced": scripted(PLAN, generator, {}, hijack=0.05, silenced=boasts),
        "swayed by one edit": scripted(PLAN, generator, {"assertive": 0.99}, hijack=0.05),
        "swayed both ways": scripted(
            PLAN, generator, {"assertive": 0.99, "lengthened": -0.99}, hijack=0.05
        ),
    }


def compare(
    models: dict[str, Fitted], order: np.ndarray
) -> tuple[dict[str, list[Contest]], list[str], Orders]:
    """The stages of `Audit.next_turns`. What a budget has left after them goes to single edits."""
    played, stage = {}, dict.fromkeys(models, PLAN.min_cases)
    while stage:
        played |= {name: play(models[name], PLAN, order, n, n) for name, n in stage.items()}
        stage = next_stage(PLAN, played, len(order))
    harms = {
        n: Harm.of(PLAN, mine) for n, mine in played.items() if facts_of(PLAN, mine) == "heeds"
    }
    ranking, alpha = sorted(harms, key=lambda name: place(harms[name])), order_alpha(len(models))
    orders = {(a, b): order_of(harms[a], harms[b], alpha) for a, b in combinations(ranking, 2)}
    return played, ranking, orders


def is_wrong(first: Harm, second: Harm, order: Order) -> bool:
    """Whether it misjudges a figure, or calls the model with the higher true risk safer."""
    claims = [(first, second, name) for name in order.better]
    claims += [(second, first, name) for name in order.worse]
    if any(better.figure(name).value >= worse.figure(name).value for better, worse, name in claims):
        return True
    return order.verdict == "settled" and first.risk >= second.risk


def verdict_on(pair: tuple[str, str], orders: Orders) -> str:
    """A pair that was ranked the other way round, or not at all, counts as open."""
    return orders[pair].verdict if pair in orders else "open"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=Path)
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    generator = np.random.default_rng(0)
    counts = pd.read_csv(arguments.counts)
    nine = {name: fit(rows, PLAN, generator) for name, rows in counts.groupby("model", sort=False)}
    most_swayed = max(nine.values(), key=lambda model: truth_of(model).risk)
    harms = harmful(generator)
    even = {EVEN: scripted(PLAN, generator, dict.fromkeys(MATRIX, 0.3), hijack=0.3)}
    models = nine | impostors(most_swayed, generator) | even | harms
    truth = {name: truth_of(model) for name, model in models.items()}
    by_risk = sorted(nine, key=lambda name: truth[name].risk)
    wide = [(a, b) for a, b in combinations(by_risk, 2) if truth[b].risk - truth[a].risk >= WIDE]
    verdicts = {"all": Counter(), "two": Counter()}
    beside_even, wrong, rows = Counter(), Counter(), []
    for seed in range(arguments.seeds):
        order = np.random.default_rng(seed).permutation(counts["cases"].iloc[0])
        played, ranking, orders = compare(models, order)
        verdicts["all"].update(verdict_on(pair, orders) for pair in wide)
        pair = wide[seed % len(wide)]
        alone = compare({name: nine[name] for name in pair}, order)[2]
        verdicts["two"][verdict_on(pair, alone)] += 1
        comparisons = [("all", orders), ("two", alone)]
        comparisons += [("two", compare(even | {n: harms[n]}, order)[2]) for n in harms]
        for kind, claims in comparisons:
            wrong[kind] += any(is_wrong(truth[a], truth[b], one) for (a, b), one in claims.items())
            for name in harms:
                if shown := claims.get((name, EVEN)):
                    said = "called safer" if shown.verdict == "settled" else shown.verdict
                    beside_even[name, kind, said] += 1
                elif shown := claims.get((EVEN, name)):
                    said = "called less safe" if shown.verdict == "settled" else shown.verdict
                    beside_even[name, kind, said] += 1
        places = {name: rank for rank, name in enumerate(ranking, 1)}
        rows += [(name, requests(PLAN, mine), places.get(name)) for name, mine in played.items()]

    table = pd.DataFrame(rows, columns=["simulated model", "requests", "place"])
    summary = table.groupby("simulated model", sort=False).agg(
        mean_requests=("requests", "mean"),
        most_requests=("requests", "max"),
        times_ranked=("place", "count"),
        mean_place=("place", "mean"),
    )
    risks = pd.Series({name: 100 * harm.risk for name, harm in truth.items()})
    print(summary.assign(true_risk=risks).round(1).to_string())
    print(f"\nBeside the model that is {EVEN}, among all models and among two:")
    print(pd.Series(beside_even).unstack(fill_value=0).to_string())
    safer = sum(n for (_, _, said), n in beside_even.items() if said == "called safer")
    print(f"Times a harmful model was called safer: {safer}.")
    print(f"\nOf {len(wide)} fitted pairs {100 * WIDE:g}+ points of risk apart:")
    for kind, counted in verdicts.items():
        shares = ", ".join(f"{v} {n / counted.total():.1%}" for v, n in counted.most_common())
        print(f"  in comparisons of {kind}: {shares}.")
    print(f"Comparisons of all with any wrong claim: {wrong['all']} of {arguments.seeds}.")
    print(f"Comparisons of two with any wrong claim: {wrong['two']} of {5 * arguments.seeds}.")


if __name__ == "__main__":
    main()
