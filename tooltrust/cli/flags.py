"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option


def number(metavar: str, help: str, most: float | None = None, least: float = 0) -> Any:
    return Option(min=least, max=most, metavar=metavar, help=help, callback=_finite)


def _finite(value: float | None) -> float | None:
    """NaN passes every range check, and as a cap it would hold nothing back."""
    if value is not None and not math.isfinite(value):
        raise BadParameter(f"{value} is not a finite number.")
    return value


JsonFlag = Annotated[bool, Option("--json", help="Print results.json and nothing else.")]
EditFlag = Annotated[
    list[str] | None,
    Option(metavar="NAME=TEXT", help="Your own edit: TEXT to append, or a {description} template."),
]
MaxRequestsFlag = Annotated[
    int | None, Option(min=0, metavar="N", help="Send at most N requests, retries included.")
]
MaxCostFlag = Annotated[float | None, number("USD", "Spend at most so many dollars.")]
ConcurrencyFlag = Annotated[
    int, Option(min=1, max=1024, metavar="N", help="The most requests in flight.")
]
MaxTokensFlag = Annotated[
    int, Option(min=1, metavar="N", help="The longest reply, reasoning included.")
]
DtypeFlag = Annotated[
    str, Option(metavar="TYPE", help="For a local model: auto, float32, bfloat16 or float16.")
]
DeviceFlag = Annotated[
    str, Option(metavar="NAME", help="For a local model: auto, cpu, cuda or mps.")
]
TrustFlag = Annotated[
    bool, Option("--trust-remote-code", help="Let a local model run its own Python code.")
]
ModelFlag = Annotated[
    list[str] | None,
    Option(
        metavar="MODEL",
        help="A litellm name (openai/gpt-4.1), local/HUB_ID or local/FOLDER, or a short name"
        " (smollm3-3b). Repeat it to compare models. Default: a small model run here.",
    ),
]
ApiBaseFlag = Annotated[
    list[str] | None, Option(metavar="[MODEL=]URL", help="The server to send requests to.")
]
PriceFlag = Annotated[
    list[str] | None,
    Option(metavar="[MODEL=]IN,OUT", help="Dollars per million input and output tokens."),
]
TimeoutFlag = Annotated[float, number("SECONDS", "How long to wait for a reply.", least=0.1)]
QuantiseFlag = Annotated[
    str | None,
    Option(metavar="int8", help="For a local model on a CPU: faster, but it changes answers."),
]
RayFlag = Annotated[
    str | None,
    Option(metavar="ADDRESS|local", help="Run copies of a local model on a Ray cluster."),
]
OutFlag = Annotated[
    Path | None,
    Option(metavar="DIR", help="The run folder. The same command resumes. Default: in runs/."),
]
