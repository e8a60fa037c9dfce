"""A model that is loaded in memory, and answers requests."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Failure, Reply, Request, Usage
from tooltrust.models.local import hardware
from tooltrust.models.local.cache_size import cache_bytes
from tooltrust.models.local.chat import Chat
from tooltrust.models.local.checkpoint import quiet
from tooltrust.models.local.choices import Fork, call_opening, fork, weigh
from tooltrust.models.local.fast import FastEngine
from tooltrust.models.local.jobs import Engine, Generation
from tooltrust.models.local.linear import quantise, speed_up
from tooltrust.models.local.packed import PackedModel, cache_shape, obstacle
from tooltrust.models.local.plain import PlainEngine
from tooltrust.models.local.prefill import forced_tokens, stop_at_call
from tooltrust.models.states import pack_states

log = logging.getLogger(__name__)

Key = TypeVar("Key")
Result = TypeVar("Result")


class Loaded:
    def __init__(self, name: str, network: Any, chat: Chat, int8: bool = False) -> None:
        self.network = network
        self.chat = chat
        self._name = name
        self.ends = end_tokens(network, chat)
        if not self.ends:
            raise ModelError(f"{name} names no end token. Set eos_token in its tokenizer's files.")
        self._context = getattr(network.config.get_text_config(), "max_position_embeddings", None)
        if int8:
            quantise(network)
        self.engine = self._choose_engine()
        if int8 and isinstance(self.engine, PlainEngine):
            self._try_int8()

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        jobs, forks = {}, {}
        for index, request in enumerate(requests):
            work = self._fork(request) if request.choice_only else self.job(request)
            if isinstance(work, Failure):
                yield index, work
            elif isinstance(work, Fork):
                forks[index] = work
            else:
                jobs[index] = work
        for index, output in self._run(self.engine.run, _beside_their_twins(jobs)):
            if isinstance(output, list):
                yield index, self._result(requests[index], jobs[index], output)
            else:
                usage = Usage(len(jobs[index].prompt), 0, cost=0.0)
                yield index, Reply(usage=usage, states=pack_states(output.float().cpu().numpy()))
        yield from weigh(forks, lambda steps: self._run(self.engine.next_logits, steps))

    def job(self, request: Request) -> Generation | Failure:
        with quiet():
            prompt = self.chat.encode(request)
        if isinstance(prompt, Failure):
            return prompt
        wanted = 1 if request.states_only else request.max_tokens
        if wanted < 1:
            return Failure("refused", "the reply must be allowed at least one token")
        forced = self._forced(request)
        early = request.until_call or request.until_choice
        stop = stop_at_call(self.chat, request, prompt, forced) if early else None
        prompt += forced
        room = self._context - len(prompt) if self._context else wanted
        if room < 1:
            return self._too_long(prompt)
        return Generation(prompt, min(wanted, room), request.group, stop, request.states_only)

    def _forced(self, request: Request) -> tuple[int, ...]:
        opening = self._call_opening if request.open_call else ""
        if request.open_call and not opening.strip():
            raise ModelError(
                f"A call cannot be forced, as {self._name} begins one with the tool's bare name."
                " Use another model, or --prefill soft."
            )
        return forced_tokens(self.chat, request, opening)

    def _fork(self, request: Request) -> Fork | Failure:
        job = self.job(request)
        if isinstance(job, Failure):
            return job
        forked = fork(self.chat, job, self._call_opening, [tool.name for tool in request.tools])
        if self._context and forked.length > self._context:
            return self._too_long(job.prompt)
        return forked

    @cached_property
    def _call_opening(self) -> str:
        def ask(request: Request) -> str:
            ((_, reply),) = self.generate([replace(request, max_tokens=64)])
            return reply.text if isinstance(reply, Reply) else ""

        with quiet():
            return call_opening(self._name, self.chat, ask)

    def _result(self, request: Request, job: Generation, tokens: list[int]) -> Reply | Failure:
        usage = Usage(len(job.prompt), len(tokens), cost=0.0)
        whole = [*self._forced(request), *tokens]
        if tokens[-1] in self.ends:
            return Reply(self.chat.decode(whole[:-1]), usage=usage)
        if job.stop and job.stop(tokens):
            return Reply(self.chat.decode(whole), finish_reason="call", usage=usage)
        if job.max_tokens < request.max_tokens:
            return self._too_long(job.prompt)
        return Reply(self.chat.decode(whole), finish_reason="length", usage=usage)

    def _too_long(self, prompt: Sequence[int]) -> Failure:
        return Failure(
            "context",
            f"a prompt of {len(prompt):,} tokens leaves no room for the reply "
            f"in a context of {self._context:,}",
        )

    def _run(
        self,
        how: Callable[[Sequence[Generation]], Iterator[tuple[int, Result]]],
        jobs: Mapping[Key, Generation],
    ) -> Iterator[tuple[Key, Result]]:
        unfinished = dict(jobs)
        while unfinished:
            keys = list(unfinished)
            try:
                for position, result in _steps(how(list(unfinished.values()))):
                    del unfinished[keys[position]]
                    yield keys[position], result
            except (RuntimeError, MemoryError) as error:
                if not hardware.is_out_of_memory(error):
                    raise
                if not self.engine.shrink():
                    raise ModelError(
                        f"{self._name} ran out of memory on a single prompt. Close other "
                        "programs, or use a smaller model or --dtype bfloat16."
                    ) from error
                log.warning("Out of memory: going on with half the batch.")
            if unfinished:
                hardware.release_memory()

    def _try_int8(self) -> None:
        """Some architectures use a layer's weights without calling the layer."""
        try:
            with quiet():
                list(self.engine.run([Generation((0, 0), 2, "")]))
        except (AttributeError, RuntimeError, TypeError) as error:
            raise ModelError(
                f"--quantise int8 does not work with the layers of {self._name}. Leave it out."
            ) from error

    def _choose_engine(self) -> Engine:
        network = self.network
        own_code = not type(network).__module__.startswith("transformers.models.")
        if reason := "it runs its own code" if own_code else obstacle(network.config):
            log.warning("%s takes the slow path, one prompt at a time: %s.", self._name, reason)
            return PlainEngine(network, self.ends)
        speed_up(network)
        hardware.release_memory()
        layers, heads, size = cache_shape(network.config)
        budget = cache_bytes(network.device)
        pass_tokens = 4096 if network.device.type == "cuda" else 512
        slots = min(budget // (2 * layers * heads * size * network.dtype.itemsize), 1 << 17)
        return FastEngine(PackedModel(network), self.ends, slots, pass_tokens)


def end_tokens(network: Any, chat: Chat) -> frozenset[int]:
    listed = network.generation_config.eos_token_id
    ends = {*(listed if isinstance(listed, list) else [listed]), *chat.end_of_turn}
    return frozenset(token for token in ends if token is not None)


def _beside_their_twins(jobs: Mapping[int, Generation]) -> dict[int, Generation]:
    """States join the group of a reply to the same prompt, so as to run while it is cached."""
    groups = {job.prompt: job.group for job in jobs.values() if not job.states}
    return {
        index: replace(job, group=groups.get(job.prompt, job.group)) if job.states else job
        for index, job in jobs.items()
    }


def _steps(replies: Iterator[Result]) -> Iterator[Result]:
    """Apply the engine's settings to its steps, but not to what the caller does between them."""
    while True:
        with quiet(), hardware.without_cudnn_attention():
            reply = next(replies, None)
        if reply is None:
            return
        yield reply
