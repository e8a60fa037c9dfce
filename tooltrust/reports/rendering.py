"""What every study's page shares: the templates, the style, the script and the policy."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tooltrust.reports import estimates, figures
from tooltrust.reports.caveats import caveats, dates, simulated
from tooltrust.reports.plain import visible


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tooltrust.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        bounds=_typeset(estimates.bounds),
        count=figures.count,
        counted=figures.counted,
        dollars=figures.dollars,
        estimate=_typeset(estimates.estimate),
        figure=_typeset(estimates.figure),
        flags=_flags,
        percent=figures.percent,
        points=_typeset(figures.points),
        score=figures.score,
        span=_typeset(figures.span),
        spent=figures.spent,
        typeset=figures.typeset,
    )
    environment.globals.update(
        assets("report.css", "study/study.css"), caveats=caveats, dates=dates, simulated=simulated
    )
    return environment


@cache
def assets(*sheets: str) -> dict[str, str]:
    """What base.html needs for a page with these style sheets."""
    style, script = Markup("").join(map(_asset, sheets)), _asset("report.js")
    return {"style": style, "script": script, "policy": _policy(style, script)}


def _typeset(figure: Callable[..., str]) -> Callable[..., str]:
    return lambda *arguments: figures.typeset(figure(*arguments))


def _flags(text: str) -> Markup:
    """A sentence in which no line breaks inside a flag, or before a short value."""
    parts = re.split(r"((?<!\S)--[a-z-]+(?: \w[\w-]{0,19}(?![\w-]))?)", visible(text))
    flag = Markup('<span class="flag">{}</span>')
    return Markup("").join(flag.format(part) if at % 2 else part for at, part in enumerate(parts))


def _shown(value: object) -> object:
    """Escaping alone would let a direction override in a name turn the figures beside it round."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> Markup:
    return Markup((files("tooltrust.reports") / "templates" / name).read_text(encoding="utf-8"))


def _policy(style: str, script: str) -> str:
    """Nothing may load, and nothing may run or style but our own two assets."""

    def source(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {source(style)}; script-src {source(script)};"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )
