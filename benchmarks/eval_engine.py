"""`tooltrust eval` on the embedded engine, against a plain `generate` loop on the same prompts.

    python benchmarks/eval_engine.py TOOLS.json QUERIES.jsonl --prefix keyvault storage

The catalogue is the tools whose names start with a prefix, with their required parameters only.
The loop is slow, so it gets an evenly spaced sample. Times leave out loading.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

from tooltrust.core.types import Case, Message, Reply
from tooltrust.models import DEFAULT_MODEL, ModelOptions, open_model
from tooltrust.selection.chooser import Chooser
from tooltrust.selection.judge import judge
from tooltrust.servers.catalogs import Server
from tooltrust.servers.eval.sides import sides_of


def required_only(tool: dict) -> dict:
    schema = tool["inputSchema"]
    kept = {k: v for k, v in schema["properties"].items() if k in schema.get("required", ())}
    return tool | {"inputSchema": schema | {"properties": kept}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--prefix", nargs="+", default=[""])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--limit", type=int, default=100, help="queries")
    parser.add_argument("--sample", type=int, default=8, help="trials for the plain loop")
    given = parser.parse_args()

    tools = json.loads(given.tools.read_bytes())["tools"]
    tools = [required_only(t) for t in tools if t["name"].startswith(tuple(given.prefix))]
    catalog = sides_of([Server("catalogue", tuple(tools))]).after
    lines = map(json.loads, given.queries.read_text(encoding="utf-8").splitlines())
    labels = {one["query"]: one["tool"] for one in lines if one["tool"] in catalog.members}
    queries = list(labels)[: given.limit]
    cases = [Case(query, (Message("user", query),), (labels[query],)) for query in queries]
    questions = list(Chooser(choice_only=True).questions(cases, catalog))
    requests = [question.request for question in questions]

    model = open_model(given.model, ModelOptions(dtype=given.dtype, device="cpu"))
    model.prepare()
    start = time.perf_counter()
    replies = dict(model.generate(requests))
    seconds = time.perf_counter() - start

    def choice(at: int, reply: Reply) -> str | None:
        case, request, _ = questions[at]
        return judge(case, request.tools, reply, catalog.key_of, choice_only=True).choice

    chosen = [choice(at, replies[at]) for at in range(len(requests))]
    right = sum(key in q.case.right for q, key in zip(questions, chosen, strict=True))
    print(
        f"{len(tools)} tools, {len(queries)} queries in 2 orders, prompts of about"
        f" {replies[0].usage.prompt_tokens:,} tokens, {given.dtype}: {right} of"
        f" {len(requests)} right in {seconds:.0f} s\n{model.loaded.engine.work}",
        flush=True,
    )
    if not given.sample:
        return

    import torch
    from transformers import AutoModelForCausalLM

    chat, ends = model.loaded.chat, sorted(model.loaded.ends)
    model.close()
    network = AutoModelForCausalLM.from_pretrained(model.source, dtype=getattr(torch, given.dtype))
    same, start = 0, time.perf_counter()
    for done in range(1, given.sample + 1):
        at = (2 * done - 1) * len(requests) // (2 * given.sample)
        prompt = torch.tensor([chat.encode(replace(requests[at], until_choice=False))])
        output = network.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=requests[at].max_tokens,
            do_sample=False,
            eos_token_id=ends,
        )
        reply = Reply(chat.decode(output[0, prompt.shape[1] : -1].tolist()))
        same += choice(at, reply) == chosen[at]
        each = (time.perf_counter() - start) / done
        print(
            f"plain loop: {each:.1f} s a trial, so the engine is"
            f" {each * len(requests) / seconds:.0f} times as fast; {same} of {done} choices agree",
            flush=True,
        )


if __name__ == "__main__":
    main()
