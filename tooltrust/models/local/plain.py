"""The slow engine: transformers' own `generate`, for architectures that cannot be packed."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from transformers import GenerationConfig

from tooltrust.models.local.greedy import greedy
from tooltrust.models.local.jobs import Finished, Generation


class PlainEngine:
    """Runs one prompt at a time, since not every architecture gives the same reply when padded."""

    def __init__(self, network: Any, ends: frozenset[int]) -> None:
        self._network = network
        # Replaced and not overridden, or the makers' repetition penalty would still apply.
        network.generation_config = GenerationConfig(
            do_sample=False, use_cache=True, eos_token_id=sorted(ends), pad_token_id=min(ends)
        )

    def shrink(self) -> bool:
        return False

    def run(self, jobs: Sequence[Generation]) -> Iterator[Finished]:
        for index, job in enumerate(jobs):
            if job.states:
                layers = self._generate(job, output_hidden_states=True).hidden_states[0]
                yield index, torch.stack([layer[0, -1] for layer in layers])
            else:
                stops = [partial(_stops, job)] if job.stop else []
                output = self._generate(
                    job, logits_processor=[_refuse_overflow], stopping_criteria=stops
                )
                yield index, output.sequences[0, len(job.prompt) :].tolist()

    def next_logits(self, jobs: Sequence[Generation]) -> Iterator[tuple[int, torch.Tensor]]:
        for index, job in enumerate(jobs):
            yield index, self._generate(job, output_logits=True).logits[0][0]

    def _generate(self, job: Generation, **how: object) -> Any:
        prompt = torch.tensor([job.prompt], device=self._network.device)
        return self._network.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=job.max_tokens,
            return_dict_in_generate=True,
            **how,
        )


def _stops(job: Generation, input_ids: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
    stops = bool(job.stop and job.stop(input_ids[0, len(job.prompt) :].tolist()))
    return torch.tensor([stops], device=input_ids.device)


def _refuse_overflow(input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    greedy(scores)
    return scores
