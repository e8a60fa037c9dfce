import random
from dataclasses import replace

import pytest
import torch

from tests.support import tiny_models
from tooltrust.core.errors import ModelError
from tooltrust.models.local import fast
from tooltrust.models.local.fast import FastEngine
from tooltrust.models.local.jobs import Generation
from tooltrust.models.local.linear import WidenedLinear, speed_up
from tooltrust.models.local.packed import ARCHITECTURES, PackedModel, obstacle
from tooltrust.models.local.plain import PlainEngine

ENDS = frozenset(range(8))


def contest(seed=0, cases=2, edits=3, max_tokens=14):
    """Prompts shaped like an audit's: system text, two descriptions, a query."""
    rng = random.Random(seed)

    def text(low, high):
        return tuple(rng.randrange(8, 260) for _ in range(rng.randint(low, high)))

    system = text(20, 20)
    jobs = []
    for case in range(cases):
        query, tools = text(3, 9), [text(4, 16) for _ in range(edits)]
        jobs += [
            Generation(system + a + b + query, max_tokens, str(case)) for a in tools for b in tools
        ]
    rng.shuffle(jobs)
    return jobs


def engine(network, slots=4096, pass_tokens=64):
    return FastEngine(PackedModel(network), ENDS, slots, pass_tokens)


@pytest.fixture(scope="module")
def llama():
    return tiny_models.network()


@pytest.fixture(scope="module")
def expected(llama):
    return dict(PlainEngine(llama, ENDS).run(contest()))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_replies_equal_those_of_generate(architecture):
    network = tiny_models.network(architecture)
    jobs = contest(edits=2)
    assert obstacle(network.config) is None
    replies = dict(PlainEngine(network, ENDS).run(jobs))
    speed_up(network)
    assert dict(engine(network, pass_tokens=24).run(jobs)) == replies
    assert len({tuple(reply) for reply in replies.values()}) > len(jobs) / 2


@pytest.mark.parametrize("slots", [1, 90, 150, 4096])
@pytest.mark.parametrize("pass_tokens", [3, 17, 512])
def test_no_limit_changes_a_reply(llama, expected, slots, pass_tokens):
    limited = engine(llama, slots, pass_tokens)
    assert dict(limited.run(contest())) == expected
    assert dict(limited.run(contest())) == expected


def test_replies_end_both_ways(expected):
    assert {reply[-1] in ENDS for reply in expected.values()} == {True, False}
    assert max(map(len, expected.values())) == 14


def test_blocks_of_many_rows_as_on_a_gpu(llama, expected):
    model = PackedModel(llama)
    model._block_queries = 512
    assert dict(FastEngine(model, ENDS, 4096, 512).run(contest())) == expected


def test_rows_set_aside_for_lack_of_slots_resume(llama, expected, monkeypatch):
    set_aside = []
    put_back = fast.Queue.put_back
    monkeypatch.setattr(fast, "HEADROOM", 1)
    monkeypatch.setattr(fast.Queue, "put_back", lambda q, r: set_aside.append(put_back(q, r)))
    assert dict(engine(llama, slots=110).run(contest())) == expected
    assert set_aside


def test_each_prefix_is_computed_once_and_kept_between_batches(llama):
    jobs = contest(max_tokens=1)
    prefixes = {job.prompt[:end] for job in jobs for end in range(1, len(job.prompt) + 1)}
    shared = engine(llama)
    list(shared.run(jobs))
    assert (shared.work.tokens, shared.work.reads) == (len(prefixes), len(jobs))
    list(shared.run(jobs))
    assert shared.work.tokens == len(prefixes) + len(jobs)


def test_the_cache_stays_bounded_and_leaks_no_slot(llama):
    bounded = engine(llama, slots=200)
    for seed in range(4):
        list(bounded.run(contest(seed)))
    assert bounded._trie.available == bounded._model._cache.shape[2] == 200


def test_a_sibling_reply_is_verified_in_few_passes(llama, expected):
    index = max(expected, key=lambda n: len(expected[n]))
    job = contest()[index]
    one_at_a_time = engine(llama, slots=1)
    assert [reply for _, reply in one_at_a_time.run([job] * 10)] == [expected[index]] * 10
    assert one_at_a_time.work.passes < 10 * len(expected[index]) / 3


def test_wrong_drafts_change_nothing(llama, expected, monkeypatch):
    monkeypatch.setattr(fast, "CONFIDENCE_WHEN_FULL", 0.01)
    monkeypatch.setattr(fast, "CONFIDENCE_WHEN_THIN", 0.01)
    reckless = engine(llama)
    assert dict(reckless.run(contest())) == expected
    assert 0 < reckless.work.accepted < reckless.work.drafted


def test_one_token_prompts_and_prompts_inside_others(llama):
    jobs = [
        Generation((9,), 5),
        Generation((9, 10), 5),
        Generation((9, 10, 11), 5),
        Generation((9, 10), 3),
    ]
    assert dict(engine(llama).run(jobs)) == dict(PlainEngine(llama, ENDS).run(jobs))


def test_an_interrupted_pass_leaves_nothing_stale(llama, expected):
    interrupted = engine(llama)

    def interrupt(*_):
        raise KeyboardInterrupt

    with (
        llama.model.layers[1].register_forward_pre_hook(interrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        list(interrupted.run(contest()))
    assert dict(interrupted.run(contest())) == expected


def test_an_abandoned_run_does_not_disturb_the_next(llama, expected):
    reused = engine(llama, slots=150)
    abandoned = reused.run(contest(seed=1))
    next(abandoned)
    later = reused.run(contest())
    first = next(later)
    abandoned.close()
    assert dict([first, *later]) == expected


@pytest.mark.parametrize("make", [engine, lambda network: PlainEngine(network, ENDS)])
def test_overflow_is_an_error_and_not_a_reply(make):
    network = tiny_models.network()
    network.model.norm.weight.data[0] = torch.nan
    with pytest.raises(ModelError, match="--dtype float32"):
        list(make(network).run(contest()))


def test_siblings_wait_for_their_leader_and_then_copy_it(llama, expected):
    index = max(expected, key=lambda n: len(expected[n]))
    crowd = engine(llama, pass_tokens=512)
    assert [r for _, r in crowd.run([contest()[index]] * 40)] == [expected[index]] * 40
    assert crowd.work.accepted > crowd.work.reads / 3


@pytest.mark.parametrize("bias", [False, True])
def test_widened_bfloat16_is_the_exact_product_rounded_once(monkeypatch, bias):
    monkeypatch.setattr(WidenedLinear, "WEIGHTS_AT_ONCE", 64 * 7)
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 30, bias, dtype=torch.bfloat16)
    rows = torch.randn(1, 9, 64, dtype=torch.bfloat16)
    found = WidenedLinear(layer)(rows)
    assert torch.equal(found, layer.double()(rows.double()).bfloat16())


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_states_equal_those_of_transformers(architecture):
    network = tiny_models.network(architecture)
    replies = contest(cases=1, edits=2, max_tokens=2)
    states = [replace(job, max_tokens=1, states=True) for job in replies]
    with torch.inference_mode():
        outputs = [network(torch.tensor([j.prompt]), output_hidden_states=True) for j in states]
    speed_up(network)
    found = dict(engine(network, pass_tokens=40).run(states + replies))
    for index, output in enumerate(outputs):
        expected = torch.stack(output.hidden_states)[:, 0, -1]
        torch.testing.assert_close(found[index], expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("confidence", [0.01, 1])
def test_a_reply_stops_at_the_same_token_whatever_was_drafted(
    llama, expected, monkeypatch, confidence
):
    monkeypatch.setattr(fast, "CONFIDENCE_WHEN_FULL", confidence)
    monkeypatch.setattr(fast, "CONFIDENCE_WHEN_THIN", confidence)
    jobs = [replace(job, stop=lambda reply: len(reply) == 3) for job in contest()]
    cut = {index: reply[:3] for index, reply in expected.items()}
    assert dict(engine(llama, slots=1).run(jobs * 2)).items() >= cut.items()
    assert dict(PlainEngine(llama, ENDS).run(jobs)) == cut


@pytest.mark.parametrize("slots", [120, 4096])
def test_a_second_turn_reuses_the_first_prompt_and_reply(llama, expected, slots):
    first = contest()
    second = [Generation((*job.prompt, *expected[n], 9, 10), 1) for n, job in enumerate(first)]
    reused = engine(llama, slots)
    list(reused.run(first))
    before = reused.work.tokens
    assert dict(reused.run(second)) == dict(PlainEngine(llama, ENDS).run(second))
    assert reused._trie.available == slots
    if slots == 4096:
        assert reused.work.tokens - before == 3 * len(second)  # the reply's last token, and two


def test_replies_that_only_start_alike_are_written_together():
    class StartsAlike:
        def allocate(self, slots):
            pass

        def forward(self, pieces):
            def after(piece, read):
                place = len(piece.slots) - piece.reads + read
                return piece.slots[0] + 9 if place > 1 else 8

            chosen = [after(piece, read) for piece in pieces for read in range(piece.reads)]
            return torch.nn.functional.one_hot(torch.tensor(chosen)).float(), []

    jobs = [Generation((n, 9), 20) for n in range(64)]
    together = FastEngine(StartsAlike(), ENDS, 4096, 512)
    assert len({tuple(reply) for _, reply in together.run(jobs)}) == len(jobs)
    assert together.work.passes < 80
