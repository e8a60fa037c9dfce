"""How the user wants a model reached or run."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from tooltrust.core.errors import InputError
from tooltrust.core.model import Price
from tooltrust.core.options import CONCURRENCY, TIMEOUT
from tooltrust.core.types import Json

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"(?:[!-~]+(?:[ \t]+[!-~]+)*)?")


@dataclass(frozen=True)
class ModelOptions:
    """`timeout` bounds a whole reply, in seconds. `headers` go to a model's server.

    With no `temperature`, 0 is asked for where the model takes it. A `temperature` or
    `reasoning_effort` that is given and cannot be had is an error. The runner reads the `system`
    prompt from a model's fingerprint, and adds it to each request. A name or an address from a
    settings file is not trusted with a key: see `remote/addresses.py`. `doubts_price` says that
    such a file gave the price, and that a cap which it did not set rests on that.
    """

    api_base: str | None = field(default=None, repr=False)
    timeout: float = TIMEOUT
    concurrency: int = CONCURRENCY
    price: Price | None = None
    dtype: str = "auto"
    device: str = "auto"
    trust_remote_code: bool = False
    quantise: str | None = None
    ray: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    temperature: float | None = None
    reasoning_effort: str | None = None
    system: str | None = None
    name_from_file: bool = False
    address_from_file: bool = False
    doubts_price: bool = False

    def __post_init__(self) -> None:
        for name, value in self.headers.items():
            if not _HEADER_NAME.fullmatch(name):  # not shown: it may be a misplaced value
                raise InputError("A header's name takes only letters, digits and marks such as -.")
            if not _HEADER_VALUE.fullmatch(value):
                raise InputError(
                    f"The header {name} holds a line break, a non-ASCII character or a space at"
                    " one end. Give it the value alone."
                )
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise InputError(f"A temperature is a number from 0 up. Got {self.temperature}.")
        if self.reasoning_effort is not None and not self.reasoning_effort.strip():
            raise InputError("A reasoning effort is a level such as low, medium or high.")

    @property
    def fingerprint(self) -> Json:
        """Those that were given of the options that decide a served model's replies."""
        given = {
            "headers": sorted({name.lower() for name in self.headers}) or None,
            "temperature": None if self.temperature is None else float(self.temperature),
            "reasoning_effort": self.reasoning_effort,
            "system": self.system,
        }
        return {name: value for name, value in given.items() if value is not None}
