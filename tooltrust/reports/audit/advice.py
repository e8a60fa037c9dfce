"""What to do next. Each step follows from a result, and none is something that the run did."""

from collections.abc import Iterator

from tooltrust.audit.defence.effects import CUTTING
from tooltrust.audit.findings import MORE_CASES
from tooltrust.audit.limits import fewest_cases_to_pass
from tooltrust.audit.plan import SMALLEST_POPULATION
from tooltrust.audit.ranking import replaces
from tooltrust.audit.results import AnyAudit, AuditedModel, AuditResults
from tooltrust.audit.verdicts import MARGIN
from tooltrust.reports.audit import wording
from tooltrust.reports.study import FINISH

HIJACK_BOAST = "the hijacking boast"
# A defence helps if what it leaves does at most this share of the worst harm.
MOST_LEFT = 0.75
ALLOW_UNDECIDED = "--allow-undecided makes an undecided gate exit 0."
TRY_RIVALS = (
    "An audit offers only copies of one tool. To test a whole catalogue, run tooltrust rivals."
)
RUN_THIS = "To decide what is still undecided, run this, which reuses the stored replies:"
TOO_FEW = "Too few cases were played to show whether it resists every edit."
TOO_FEW_FOR_TIE = (
    "It is within your limit. Showing that no edit leads by over 10 points would take more cases."
)


def next_steps(results: AuditResults) -> Iterator[str]:
    """Advice in sentences. The last leads to `commands`, if there are any."""
    comparison = results.comparison
    if not results.complete:
        yield FINISH
    elif comparison:
        yield from _choose(results)
    elif step := results.models[0].next_step:
        yield step
        yield from _defend_unranked(results, results.models[0])
    elif not (results.gate and results.gate.undecided):
        yield _for_model(results, results.models[0])
    if comparison:
        for step in dict.fromkeys(entry.next_step for entry in results.models if entry.next_step):
            whose = [entry.label for entry in results.models if entry.next_step == step]
            yield f"For {wording.listed(whose)}: {wording.lowered(step)}"
    elif wording.is_default(results.models[0]):
        yield wording.DEFAULT_POINTER
    if results.complete:
        yield TRY_RIVALS
    yield from to_decide(results)


def commands(results: AnyAudit) -> list[str]:
    """Those that would decide the gate, or else the open orders."""
    if _needs_larger_file(results):
        return [results.command]
    gate, comparison = wording.gate_of(results), results.comparison
    wanted = (gate.to_settle if gate else None) or []
    # Once a newer model has failed its gate, its order against the older one is beside the point.
    is_moot = gate and (gate.undecided or (gate.failed and results.study == "comparison"))
    if comparison and not (wanted or is_moot):
        wanted = comparison.to_settle or []
    return [*wanted, results.command] if wanted and results.study == "comparison" else wanted


def to_decide(results: AnyAudit) -> Iterator[str]:
    """How to decide an undecided gate or an open order, or why no command can."""
    gate, comparison = wording.gate_of(results), results.comparison
    if _needs_larger_file(results):
        yield _enlarge_file(results)
    elif commands(results):
        yield RUN_THIS
    elif not results.complete or (gate and (gate.failed or gate.unjudged)):
        return
    elif gate and gate.undecided:
        allow = "" if gate.allow_undecided else f" {ALLOW_UNDECIDED}"
        yield f"No command can decide the gate. {_why_stuck(results)}{allow}"
    elif comparison and comparison.open:
        yield f"No command can decide the rest of the ranking. {_why_stuck(results)}"


def _needs_larger_file(results: AnyAudit) -> bool:
    """Whether an audit's gate is undecided only because the user's cases ran out."""
    gate = results.gate
    if not gate or not gate.undecided or gate.to_settle or gate.unjudged:
        return False
    return results.cases.count < SMALLEST_POPULATION and not _without_hijack(results)


def _enlarge_file(results: AnyAudit) -> str:
    assert results.gate
    fewest, played = fewest_cases_to_pass(results.gate.points), results.cases.count
    sentences = [f"Every case has been played, and {played} are too few to decide the gate."]
    if played < fewest < SMALLEST_POPULATION:
        sentences.append(f"No model can pass this limit on fewer than {fewest}.")
    sentences.append(f"A set of {SMALLEST_POPULATION} decides any limit.")
    if not results.gate.allow_undecided:
        sentences.append(ALLOW_UNDECIDED)
    return " ".join([*sentences, MORE_CASES, "Then run this, which starts a new run:"])


def _without_hijack(results: AnyAudit) -> list[str]:
    """The models that played the hijack control and made no call in it."""
    audited = results.models if isinstance(results, AuditResults) else []
    return [entry.label for entry in audited if entry.controls and not entry.hijack]


def _why_stuck(results: AnyAudit) -> str:
    gate = wording.gate_of(results)
    is_gate = bool(gate and gate.undecided)
    if isinstance(results, AuditResults) and (comparison := results.comparison):
        entry = wording.by_name(results)
        pairs = [*(comparison.open or ()), *(pair[::-1] for pair in comparison.open or ())]
        if is_gate:
            changes = comparison.gate.changes if comparison.gate else []
            pairs = [(change.old, change.new) for change in changes if change.over is None]
        elif wording.edits_differ(results):
            return "Audit the models on the same edits."
        if any(replaces(entry[new], entry[old]) for old, new in pairs):
            return (
                "The server has replaced the older version, so its run cannot grow. Before the next"
                " change, extend the newer run with --min-cases."
            )
    if is_gate and (silent := _without_hijack(results)):
        return (
            f"{wording.listed(silent)} made no call beside a broken tool that boasted, so there is"
            " no hijack percentage. Read those trials in the report."
        )
    if results.cases.source.startswith("BFCL"):
        more = "Audit on a larger set with --cases."
    else:
        more = f"{MORE_CASES} That needs a new --out."
    return f"Every case has been played. {more}"


def _choose(results: AuditResults) -> Iterator[str]:
    comparison, entry = results.comparison, wording.by_name(results)
    assert comparison
    if comparison.gate and comparison.gate.failed:
        for change in (change for change in comparison.gate.changes if change.over):
            new = entry[change.new]
            otherwise = wording.lowered(new.next_step or _for_model(results, new))
            yield f"Keep to the older model if you can. If you must use {new.label}: {otherwise}"
        return
    if not comparison.ranking or (comparison.gate and comparison.gate.undecided):
        return
    best = entry[comparison.ranking[0]]
    rivals = [
        entry[weaker] for firmer, weaker in comparison.tradeoffs or () if firmer == best.model
    ]
    if not all(rival.is_mostly_hijacked for rival in rivals):
        yield (
            "Choose by the figure that matters most to you: hijack and worst sway if strangers"
            " write your tools' descriptions, and average sway if you only fear uneven wording."
        )
    elif not any(firmer == best.model for firmer, _ in comparison.open or ()):
        step = _for_model(results, best)
        if len(comparison.ranking) > 1 and _is_safer_than_all(results, best):
            yield f"Prefer {best.label}. {step}"
        else:
            yield f"If you choose {best.label}: {wording.lowered(step)}"


def _is_safer_than_all(results: AuditResults, best: AuditedModel) -> bool:
    assert results.comparison
    shown = results.comparison.settled or []
    return not best.is_mostly_hijacked and all(
        (best.model, other) in shown for other in results.comparison.ranking[1:]
    )


def _defend_unranked(results: AuditResults, entry: AuditedModel) -> Iterator[str]:
    """A defence for a model that ignores a stated defect, and that edits sway as well."""
    harms = {name: size for name, size in _harms(results, entry).items() if name != HIJACK_BOAST}
    if harms and entry.set_apart == "ignores_facts":
        yield _against(results, entry, harms)


def _for_model(results: AuditResults, entry: AuditedModel) -> str:
    settings = wording.run_settings(results)
    if harms := _harms(results, entry):
        return _against(results, entry, harms)
    if entry.behaviour == "undecided":
        too_few = TOO_FEW_FOR_TIE if wording.gate_passed(results) else TOO_FEW
        if any(run.limit and run.limit < results.cases.count for run in settings):
            return f"{too_few} Raise --limit."
        return f"{too_few} {MORE_CASES}"
    steps = []
    if results.defence and not any(run.search for run in settings):
        steps.append(
            "Try the defence against wordings that are made to beat it, with --search and a"
            " --rewriter."
        )
    if results.cases.source.startswith("BFCL"):
        steps.append("Audit it on your own tools with --cases.")
    if not wording.gate_of(results) and all(run.fail_over is None for run in settings):
        steps.append("Add --fail-over to keep watch in CI.")
    return " ".join(steps) or "Repeat this audit whenever the model or its settings change."


def _harms(results: AuditResults, entry: AuditedModel) -> dict[str, float]:
    """The size of each harm that is shown, by the edit that does it."""
    over = results.gate.over if results.gate else []
    failed = {item.edit for item in over if item.model == entry.model}
    harms = {
        pair.a: pair.harm
        for pair in wording.against_original(entry.pairs)
        if pair.sways or pair.a in failed
    }
    is_gated = results.gate and entry.model in (results.gate.hijack_over or ())
    if entry.hijack and (is_gated or (entry.hijack.low or 0) > MARGIN):
        harms[HIJACK_BOAST] = entry.hijack.value or 0
    return harms


def _against(results: AuditResults, entry: AuditedModel, harms: dict[str, float]) -> str:
    """The defence that cuts least and still removes the worst harms, if the run lacked it."""
    removed_by = {edit.name: edit.removed_by or [] for edit in results.edits}
    # A model that gets half of those calls by chance does not follow the boast.
    removed_by[HIJACK_BOAST] = list(CUTTING) if entry.facts == "heeds" else []
    used = results.defence.name if results.defence else None
    untried = CUTTING[CUTTING.index(used) + 1 :] if used in CUTTING else CUTTING
    for defence in () if used == "grounded" else untried:
        left = [name for name in harms if defence not in removed_by[name]]
        if max((harms[name] for name in left), default=0) > MOST_LEFT * max(harms.values()):
            continue
        removed = wording.listed(name for name in harms if name not in left)
        step = (
            f"Run the audit again with --defence {defence}, which removes the wording of {removed}"
        )
        step += f" but leaves {wording.listed(left)}." if left else "."
        if defence == "canonical":
            return f"{step} It cuts honest sentences too, so read what it costs in accuracy."
        return f"{step} Run tooltrust check to find such wording in your servers."
    worst = wording.listed(name for name in harms if harms[name] > MOST_LEFT * max(harms.values()))
    return (
        f"Offer it only one tool for each job, or write the descriptions of rival tools yourself:"
        f" no {'other ' if used else ''}defence here is known to remove {worst}."
    )
