"""From the flags of `tooltrust audit` to an audit."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from tooltrust.audit.plan import CASES_TO_COMPARE, AuditPlan
from tooltrust.audit.run import Audit, RewritesFile
from tooltrust.bfcl_data import load_cases
from tooltrust.cli.config import custom_edits
from tooltrust.cli.model_flags import open_models, shown_api_bases
from tooltrust.core.errors import InputError
from tooltrust.core.model import is_remote
from tooltrust.core.types import digest
from tooltrust.defences.named import find
from tooltrust.models import DEFAULT_MODEL, ModelOptions
from tooltrust.perturbations import MATRIX, load_rewrites, select


@dataclass(frozen=True)
class AuditFlags:
    model: list[str] | None
    api_base: list[str] | None
    edits: list[str] | None
    edit: list[str] | None
    cases: str
    bfcl_data: Path | None
    rewriter: str | None
    rewrites: Path | None
    limit: int | None
    seed: int
    full: bool
    min_cases: int | None
    precision: float | None
    against_original: bool
    copies: int
    suffix_control: bool
    choice_only: bool
    defence: str | None
    search: int
    fail_over: float | None
    dry_run: bool
    max_requests: int | None
    max_cost: float | None
    price: list[str] | None
    concurrency: int
    timeout: float
    max_tokens: int
    dtype: str
    device: str
    quantise: str | None
    ray: str | None
    trust_remote_code: bool
    out: Path | None
    json: bool


def build_audit(flags: AuditFlags) -> Audit:
    """Cheap checks come first, so that a typo is reported before any download."""
    _check_together(flags)
    custom = custom_edits(flags.edit)
    listed = [name for some in flags.edits or () for name in some.split(",")]
    names = listed or ([] if flags.search else [*MATRIX, *custom])
    # An edit given on the command line is meant to play, under its own name or with a target.
    typed = (flag.partition("=")[0].strip() for flag in flags.edit or ())
    names += [name for name in typed if name not in {n.partition("@")[0].strip() for n in names}]
    edits = select(names, custom)
    if len(edits) < 2 and not flags.search:
        raise InputError("--edits needs an edit beside original, such as --edits assertive.")
    settings = {f.name: getattr(flags, f.name) for f in fields(AuditPlan) if f.name != "edits"}
    audited = flags.model or [DEFAULT_MODEL]
    if flags.min_cases is None:
        settings["min_cases"] = CASES_TO_COMPARE if len(audited) > 1 else 0
    plan = AuditPlan(tuple(edit.name for edit in edits), **settings)

    options = ModelOptions(
        timeout=flags.timeout,
        dtype=flags.dtype,
        device=flags.device,
        trust_remote_code=flags.trust_remote_code,
        quantise=flags.quantise,
        ray=flags.ray,
    )
    path = flags.rewrites
    file = RewritesFile(path.name, load_rewrites(path)) if path else None
    cases = load_cases(flags.cases, flags.bfcl_data)
    every = list(dict.fromkeys(filter(None, [*audited, flags.rewriter])))
    off_ray = None if flags.rewriter in audited else flags.rewriter
    models = open_models(every, flags.api_base or (), flags.price or (), options, off_ray)
    if flags.quantise and all(is_remote(model) for model in models.values()):
        raise InputError("--quantise is for a model that runs here, not behind a server. Drop it.")
    rewrites = models[flags.rewriter] if flags.rewriter else file
    command = shlex.join(_command(flags, plan, custom))
    audit = Audit(plan, cases, edits, [models[name] for name in audited], rewrites, command)
    return audit.with_search() if flags.search else audit


def default_folder(audit: Audit) -> Path:
    """Named after all that a folder cannot change, so that the same command resumes in it."""
    manifest, plan = audit.manifest(), audit.plan
    kept = [manifest.cases.sha256, manifest.rewrites["identity"], manifest.models]
    kept += [[edit.name, edit.definition] for edit in audit.edits]
    kept += ["choice only"] * plan.choice_only
    first = re.sub(r"[^A-Za-z0-9.]+", "-", audit.models[0].name.rstrip("/").rpartition("/")[2])
    name = first.strip("-.")[:40] if len(audit.models) == 1 else f"{len(audit.models)}-models"
    return Path("runs") / f"{name}-{digest([kept, plan.seed, plan.copies, plan.max_tokens])[:6]}"


def _check_together(flags: AuditFlags) -> None:
    if flags.defence is not None:
        find(flags.defence)
    if flags.rewriter and flags.rewrites:
        raise InputError("--rewriter and --rewrites both supply the written edits. Give one.")
    if flags.suffix_control and flags.copies != 2:
        raise InputError("--suffix-control swaps the names of two copies. Leave out --copies.")
    if flags.precision == 0:
        raise InputError("--precision must be above 0. To play every case, use --full.")
    if flags.api_base and not (flags.model or flags.rewriter):
        raise InputError("--api-base needs --model, to say which of the server's models to audit.")
    if len(set(flags.model or ())) < len(flags.model or ()):
        raise InputError(
            "One --model is given twice. To compare one model on two servers, audit each into its"
            " own --out folder, then run `tooltrust compare` on the folders."
        )


def _command(flags: AuditFlags, plan: AuditPlan, custom: Mapping[str, str]) -> Iterator[str]:
    """The words of a command that gives the same results with no settings file."""
    yield from ("tooltrust", "audit")
    for model in flags.model or ():
        yield from ("--model", model)
    for url in shown_api_bases(flags.api_base or (), [*(flags.model or ()), flags.rewriter]):
        yield from ("--api-base", url)
    if plan.edits != (MATRIX[:1] if plan.search else MATRIX):
        yield from ("--edits", ",".join(plan.edits[1:]))
    for name in dict.fromkeys(edit.partition("@")[0] for edit in plan.edits):
        if name in custom:
            yield from ("--edit", f"{name}={custom[name]}")
    defaults = {f.name: f.default for f in fields(AuditPlan) if f.name != "edits"}
    defaults |= {"cases": "bfcl", "rewriter": None, "rewrites": None, "dtype": "auto"}
    defaults |= {"min_cases": None, "quantise": None}
    for name, default in defaults.items():
        if (value := getattr(flags, name)) != default:
            yield f"--{name.replace('_', '-')}"
            if value is not True:
                yield f"{value:g}" if isinstance(value, float) else str(value)
