"""A user's function as a model. It takes OpenAI-style messages and tools, and returns its reply."""

import importlib
import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial, reduce
from pathlib import Path

from tooltrust.core.errors import InputError, ModelError, nearest
from tooltrust.core.options import Default
from tooltrust.core.python.functions import PREFIX, Function, FunctionError
from tooltrust.core.types import Call, Failure, Json, Reply, Request, Usage
from tooltrust.models.history import as_openai, unpaired
from tooltrust.models.options import ModelOptions
from tooltrust.models.python.calling import Caller
from tooltrust.models.python.replies import StoppedError, UnreadableError, read_reply
from tooltrust.models.remote import keys

log = logging.getLogger(__name__)

_EXPECTED = 'Return text, None, or a list of calls such as [{"name": "track", "arguments": {}}].'


class FunctionModel:
    """A sync function gets one call at a time, unless the user gives a concurrency."""

    batch_size = 1

    def __init__(self, name: str, options: ModelOptions) -> None:
        if options.name_from_file:
            raise InputError(f"A settings file cannot name {name}. Give it with --model.")
        if options.temperature or options.reasoning_effort:
            raise InputError(
                f"{name} is a function, which is given no temperature or reasoning effort. Set"
                " them inside it."
            )
        self.function = name if isinstance(name, Function) else import_function(name)
        self._call = Caller(self.function.taking("messages", "tools"), options.timeout)
        self.name, self.price = str(name), options.price
        may_overlap = self._call.is_async or not isinstance(options.concurrency, Default)
        self.workers = int(options.concurrency) if may_overlap else 1
        facts = {"function": self.name, "version": self.function.version, "system": options.system}
        self.fingerprint: Json = {key: value for key, value in facts.items() if value}
        self._has_failed = False

    def prepare(self) -> None:
        """There is nothing to load."""

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        for index, request in enumerate(requests):
            yield index, unpaired(request.messages) or self._ask(request)

    def close(self) -> None:
        self._call.cancel()

    def _ask(self, request: Request) -> Reply | Failure:
        if request.needs_open_model:
            raise ModelError(
                f"{self.name} is a function, which gives neither probabilities nor hidden states."
                " Leave out --choice-only, or use an embedded model: --model local/HUB_ID."
            )
        # These are copies, so the function may change them.
        messages = as_openai(request.messages, asdict)
        tools = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
        try:
            return self._masked(self._read(self._call(messages, tools)), request)
        except FunctionError as error:
            if not self._has_failed:
                self._has_failed = True
                log.warning("A trial is lost: %s", error)
            return Failure("function", str(error), Usage(), maybe_charged=True)

    def _read(self, returned: object) -> Reply:
        try:
            return read_reply(returned)
        except StoppedError as error:
            raise self._call.error(f"returned {error}.") from None
        except Exception as error:  # the object's own code may raise
            what = error if isinstance(error, UnreadableError) else f"a {type(returned).__name__}"
            raise self._call.error(f"returned {what}. {_EXPECTED}") from None

    def _masked(self, reply: Reply, request: Request) -> Reply:
        masked = partial(self._call.masked, given=[request.messages, request.tools])
        calls = (Call(masked(call.name), masked(call.arguments)) for call in reply.calls)
        return replace(reply, text=masked(reply.text), calls=tuple(calls))


def import_function(name: str) -> Function:
    """The function that `python:MODULE:NAME` names. The module may be in the current folder."""
    module_name, _, attribute = name.removeprefix(PREFIX).partition(":")
    if not all(part.isidentifier() for part in f"{module_name}.{attribute}".split(".")):
        raise InputError(f"{name} is not python:MODULE:NAME, as in python:my_agent:reply.")
    folder = str(Path.cwd())
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
    except (Exception, SystemExit) as error:
        reason = keys.scrub(f"{type(error).__name__}: {error}")
        raise InputError(f"Cannot import {module_name} from the current folder. {reason}") from None
    finally:
        # The function may import its neighbours later, but they must not hide our own imports.
        if folder in sys.path:
            sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)
    try:
        function: object = reduce(getattr, attribute.split("."), module)
    except AttributeError:
        hint = nearest(attribute, vars(module))
        raise InputError(f"The module {module_name} has no {attribute!r}.{hint}") from None
    if not callable(function):
        raise InputError(
            f"{name} is a {type(function).__name__}. Name a function that takes (messages, tools)."
        )
    return Function(function, name)
