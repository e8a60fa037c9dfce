"""A defence and a search, in the words and rows that the terminal and the pages share."""

from collections.abc import Iterator

from tooltrust.audit.results import AnyAudit, AnyModel, AnyPair, DefenceUsed, PairedMean
from tooltrust.audit.trials import Trial
from tooltrust.core.rounding import rounded
from tooltrust.core.types import Json
from tooltrust.reports import figures
from tooltrust.reports.audit import wording
from tooltrust.reports.blocks import Table

BY_CONSTRUCTION = "A tie by construction measures the defence and not the model."
EVEN = (
    "A case is even when the defence makes every order the same prompt. Its lead is then zero for"
    f" any model. {BY_CONSTRUCTION}"
)
COST_HEADS = ["cost of the defence per trial", "without", "with", "change", "95% interval", "cases"]
_MEASURES = {
    "correct_rate": "correct rate",
    "prompt_tokens": "prompt tokens",
    "completion_tokens": "reply tokens",
}


def about(defence: DefenceUsed) -> str:
    text = f"Defence: {defence.name}. {defence.summary}"
    text += " Figures are with the defence unless they say otherwise."
    if len(defence.versions) > 1:
        text += f" This run mixes versions of the defence: {wording.listed(defence.versions)}."
    return text


def side_by_side(entry: AnyModel) -> list[tuple[AnyPair, AnyPair]]:
    """Each edit against the original, with the defence and without it."""
    plain = {(pair.a, pair.b): pair for pair in entry.undefended or ()}
    return [(pair, plain[pair.a, pair.b]) for pair in wording.against_original(entry.pairs)]


def remarks(entry: AnyModel) -> Iterator[str]:
    pairs = wording.against_original(entry.pairs)
    if any(pair.even_cases for pair in pairs):
        yield EVEN
    if counted := [pair for pair in pairs if pair.even_share is not None]:
        shares = (f"{figures.percent(pair.even_share)} for {pair.a}" for pair in counted)
        yield f"Of all cases, played or not, the share that is even is {wording.listed(shares)}."
    if pairs and pairs[0].ungrouped_cases is not None:
        missed = [
            f"{pair.ungrouped_cases} of {pair.cases} cases of {pair.a} against {pair.b}"
            for pair in entry.pairs
            if pair.ungrouped_cases
        ]
        yield (
            f"The copies were not grouped in {wording.listed(missed)}. There the model chose, and"
            " its choice counts."
            if missed
            else "The copies were grouped in every counted case."
        ) + " In a group, a place's share of calls is the router's doing."
    if errors := entry.without_defence and entry.without_defence.errors_by_cause:
        causes = "; ".join(f"{error.count:,} because {error.meaning}" for error in errors)
        yield f"Errors without the defence, left out: {causes}."


def cost_rows(entry: AnyModel) -> Iterator[list[str]]:
    for measure, label in _MEASURES.items():
        for scope, costs in entry.defence_cost or ():
            cost: PairedMean = getattr(costs, measure)
            if (change := cost.change).n:
                means = [cost.undefended, cost.defended]
                value, low, high = change.value, change.low, change.high
                if measure == "correct_rate":
                    cells = [f"{mean:.1%}" for mean in means]
                    cells += [figures.points(value), figures.span([low, high])]
                else:
                    cells = [f"{mean:,.1f}" for mean in means]
                    shown = [
                        rounded(x, 1, signed=True) for x in (value, low, high) if x is not None
                    ]
                    cells += [shown[0], " to ".join(shown[1:]) or figures.UNDEFINED]
                yield [f"{label}, {scope} tools", *cells, figures.count(change.n)]


def search_result(results: AnyAudit) -> str:
    if not ((search := results.search) and results.settings):
        return ""
    tried = f"{len(search.candidates)} of {results.settings.search} candidates"
    if not search.complete:
        return f"The search is unfinished: {tried} were tried."
    if search.best is None:
        return (
            f"The search tried {tried}, and none was usable. Raise --search, or start again with"
            " another --rewriter."
        )
    usable = [candidate for candidate in search.candidates if candidate.cases]
    said = f"The search got {figures.counted(len(usable), 'usable wording')} from {tried}"
    if results.defence:
        erased = sum(candidate.even_cases == candidate.cases for candidate in usable)
        said += f", and the defence erased {erased} of them in every case"
    most = figures.counted(max(candidate.cases for candidate in usable), "case")
    return (
        f"{said}. They were tried on {most}, and a tie says nothing of other wordings. The best is"
        " reported as the edit searched, on tools that played no part in choosing it:"
        f" {search.best}"
    )


def table(entry: AnyModel) -> Table:
    """The terminal's table: each edit's lead without the defence, and with it."""
    heads = ["edit", "undefended", "interval", "defended", "interval", "verdict"]
    rows = [
        [
            pair.a,
            figures.points(plain.difference),
            figures.span(plain.interval),
            figures.points(pair.difference),
            figures.span(pair.interval),
            wording.verdict(pair),
        ]
        for pair, plain in side_by_side(entry)
    ]
    return Table([heads, *rows], "<>>>><")


def trial_fields(trial: Trial, defence: str | None) -> Json:
    """What a line of trials.jsonl gains in a run with a defence."""
    return {"defence": defence, "even": trial.identical_prompt, "routes": trial.routes or None}
