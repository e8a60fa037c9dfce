"""How often `tooltrust improve` reports a gain, on a simulated model.

    python benchmarks/improve_simulation.py [--seeds 200]

Three tools have 20 queries each, so 30 are held out. The model usually gets 55% of the queries
right. A true rewrite raises that to 85% for its tool, and a useless one changes nothing. Any new
wording also draws the model's noise again: some of its choices are random, in each trial alone or
for a query in both orders together. The whole study runs, from the split to the verdict.
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tooltrust.core.types import Call, Case, Message, Reply, Request, Tool
from tooltrust.runner import Result
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser
from tooltrust.servers.improve.candidates import Candidate
from tooltrust.servers.improve.experiment import Experiment
from tooltrust.servers.improve.split import split

TOOLS, QUERIES, BEFORE, GAIN = ("alpha", "beta", "gamma"), 20, 0.55, 0.3
PLAIN, CLEAR = "Handles a request", "clearly"
USELESS = ("gladly", "calmly", "neatly", "duly", "briskly")
NOISES = ((0.0, False), (0.05, False), (0.05, True), (0.2, False), (0.2, True))


@dataclass
class SimulatedModel:
    """`difficulty` has each query's right tool, and a number from 0 to 1."""

    seed: int
    difficulty: dict[str, tuple[str, float]]
    noise: float
    together: bool

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        return [Reply(calls=(Call(self._choice(request), "{}"),)) for request in requests]

    def _choice(self, request: Request) -> str:
        query = request.messages[-1].content
        texts = {tool.name: tool.description for tool in request.tools}
        offer = sorted(texts.items()) if self.together else list(texts.items())
        draw = random.Random(f"{self.seed} {query} {offer}")
        if draw.random() < self.noise:
            return draw.choice(TOOLS)
        right, difficulty = self.difficulty[query]
        # The gain is scaled so that it is still 30 points after the noise.
        skill = BEFORE + (GAIN / (1 - self.noise) if CLEAR in texts[right] else 0)
        return right if difficulty < skill else TOOLS[TOOLS.index(right) - 1]


def verdict(seed: int, words: Sequence[str], noise: float, together: bool) -> str:
    """The verdict when each tool gets one proposal for each of these words."""
    draw = random.Random(seed)
    difficulty = {
        "".join(draw.choices("bcdfghjklmnpqrtvwxz", k=12)): (name, draw.random())
        for name in TOOLS
        for _ in range(QUERIES)
    }
    cases = [Case(q, (Message("user", q),), (name,)) for q, (name, _) in difficulty.items()]
    schema = {"type": "object", "properties": {}}
    catalog = Catalog.of(Member(name, "s", Tool(name, f"{PLAIN}.", schema)) for name in TOOLS)
    model = SimulatedModel(seed, difficulty, noise, together)
    chooser = Chooser(seed=seed, choice_only=True)
    experiment = Experiment(catalog, catalog.members, split(cases, seed), chooser, model)
    choice = experiment.choose(
        Candidate.of(member, {None: f"{PLAIN} {word}."})
        for member in catalog.members.values()
        for word in words
    )
    return experiment.test(choice).verdict if choice.chosen else "nothing"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = range(parser.parse_args().seeds)
    print("| random choices | useless: won in training | in the patch | a gain | true gain found |")
    print("|---|--:|--:|--:|--:|")
    for noise, together in NOISES:
        useless = Counter(verdict(seed, USELESS, noise, together) for seed in seeds)
        true = Counter(verdict(seed, [CLEAR], noise, together) for seed in seeds)
        patched = useless["better"] + useless["unproven"]
        counts = (len(seeds) - useless["nothing"], patched, useless["better"], true["better"])
        how = f"{noise:.0%} of {'queries' if together else 'trials'}" if noise else "none"
        print(f"| {how} | {' | '.join(f'{n / len(seeds):.1%}' for n in counts)} |", flush=True)


if __name__ == "__main__":
    main()
