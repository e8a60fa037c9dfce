import json
import logging
import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.support import tiny_models
from tooltrust.core.errors import InputError, ModelError
from tooltrust.core.types import Failure, Message, Request, Tool
from tooltrust.models.local import LocalModel, hardware, linear, model, timing
from tooltrust.models.local.checkpoint import Checkpoint
from tooltrust.models.local.fast import FastEngine
from tooltrust.models.local.packed import PackedModel, obstacle
from tooltrust.models.local.plain import PlainEngine
from tooltrust.models.options import ModelOptions

TOOLS = (Tool("f1", "One.", {"type": "object"}), Tool("f2", "Two.", {"type": "object"}))
REQUESTS = [
    Request((Message("user", query),), tools, max_tokens=8)
    for query in ("Hello", "Rain?")
    for tools in (TOOLS, TOOLS[::-1], ())
]


def local(source, **options):
    options = {"dtype": "float32", "device": "cpu"} | options
    return LocalModel("tiny", str(source), ModelOptions(**options))


def replies(opened, requests=REQUESTS):
    results = list(opened.generate(requests))
    assert sorted(index for index, _ in results) == list(range(len(requests)))
    return [result for _, result in sorted(results, key=lambda pair: pair[0])]


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return tiny_models.save(tmp_path_factory.mktemp("llama"))


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_importing_and_constructing_need_no_torch():
    code = (
        "import sys; from tooltrust.models.local import LocalModel;"
        "from tooltrust.models.options import ModelOptions;"
        "LocalModel('m', 'no/such', ModelOptions()).close(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_missing_extra_says_what_to_install(original, monkeypatch):
    monkeypatch.setattr(model, "EXTRA", ("not_installed",))
    with pytest.raises(ModelError, match=r'pip install "\.\[local\]"'):
        local(original).prepare()


def test_it_states_its_needs_and_makes_no_other_noise(original, caplog, capfd):
    with caplog.at_level(logging.INFO):
        results = replies(local(original))
    assert len(caplog.messages) == 1
    assert "nothing to download; needs about 1.2 GB of memory in float32" in caplog.text
    assert capfd.readouterr() == ("", "")
    assert results[0].usage.prompt_tokens > results[2].usage.prompt_tokens
    assert {result.usage.cost for result in results} == {0.0}


def test_the_end_token_is_removed_and_a_cut_is_reported(folder):
    opened = local(folder)
    job = opened.loaded.job(REQUESTS[0])
    [(_, tokens)] = opened.loaded.engine.run([job])
    cut = replies(opened)[0]
    assert (cut.finish_reason, cut.usage.completion_tokens) == ("length", 8)

    edit_json(folder / "generation_config.json", eos_token_id=[0, tokens[3]])
    stopped = replies(local(folder))[0]
    assert stopped.finish_reason == "stop"
    assert stopped.text == opened.loaded.chat.decode(tokens[: tokens.index(tokens[3])])


def test_a_prompt_too_long_fails_alone(folder):
    edit_json(folder / "config.json", max_position_embeddings=40)
    long, cramped, short = replies(
        local(folder), [REQUESTS[0], Request((Message("user", "x" * 20),)), REQUESTS[2]]
    )
    assert (long.cause, cramped.cause) == ("context", "context")
    assert not isinstance(short, Failure)


@pytest.mark.parametrize(
    ("architecture", "changes", "reason"),
    [
        ("mistral", {"sliding_window": 16}, "sliding-window"),
        ("qwen2", {"use_sliding_window": True, "max_window_layers": 1}, "sliding-window"),
        ("granitemoehybrid", {"layer_types": ["mamba", "attention"]}, "state-space"),
        ("gpt_neox", {}, "not verified"),
    ],
)
def test_other_architectures_take_the_plain_path(tmp_path, caplog, architecture, changes, reason):
    folder = tiny_models.save(tmp_path, architecture, **changes)
    opened = local(folder)
    hello, rain = replies(opened, REQUESTS[2::3])
    assert isinstance(opened.loaded.engine, PlainEngine)
    assert reason in caplog.text
    assert hello.text != rain.text


def test_a_position_encoding_that_depends_on_length_is_not_packed():
    rope = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}
    assert "position encoding" in obstacle(tiny_models.network(rope_parameters=rope).config)


@pytest.mark.parametrize("architecture", ["llama", "gpt_neox"])
def test_the_makers_sampling_settings_are_ignored(tmp_path, architecture):
    folder = tiny_models.save(tmp_path, architecture)
    before = replies(local(folder))
    edit_json(
        folder / "generation_config.json", do_sample=True, temperature=9.0, repetition_penalty=9.0
    )
    assert replies(local(folder)) == before


def test_bfloat16_runs_and_is_recorded(original):
    opened = local(original, dtype="bfloat16")
    assert all(reply.usage.completion_tokens for reply in replies(opened))
    assert opened.loaded.network.dtype == torch.bfloat16
    assert opened.fingerprint["precision"] == "bfloat16"


def run_out_of_memory(monkeypatch, when):
    forward = PackedModel.forward

    def limited(self, pieces):
        if when(pieces):
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        return forward(self, pieces)

    monkeypatch.setattr(PackedModel, "forward", limited)


def test_running_out_of_memory_halves_the_batch(original, monkeypatch, caplog):
    expected = replies(local(original))
    run_out_of_memory(monkeypatch, lambda pieces: sum(len(p.tokens) for p in pieces) > 128)
    assert replies(local(original)) == expected
    assert caplog.text.count("half the batch") == 2


def test_no_reply_comes_twice_after_running_out_of_memory(original, monkeypatch):
    requests = [Request((Message("user", "Hello"),), max_tokens=n) for n in (1, 9, 2, 8)]
    expected = replies(local(original), requests)
    passes = iter(range(1000))
    run_out_of_memory(monkeypatch, lambda _: next(passes) == 2)
    assert replies(local(original), requests) == expected


def test_running_out_of_memory_for_good_is_an_error(original, monkeypatch):
    run_out_of_memory(monkeypatch, lambda _: True)
    with pytest.raises(ModelError, match="out of memory"):
        replies(local(original))


@pytest.mark.parametrize(("free", "halving_helps"), [(1_200_100_000, True), (10**9, False)])
def test_too_little_memory_is_refused_with_a_way_out(original, monkeypatch, free, halving_helps):
    monkeypatch.setattr(hardware, "free_memory", lambda _: free)
    with pytest.raises(ModelError, match=r"(?s)needs about.*llama-server.*--api-base") as refusal:
        local(original).prepare()
    assert ("--dtype bfloat16" in str(refusal.value)) == halving_helps
    assert "smollm3-3b" not in str(refusal.value)


def test_the_fingerprint_follows_content_and_not_place(original, folder):
    fingerprint = local(original).fingerprint
    assert local(folder).fingerprint == fingerprint
    assert str(original) not in json.dumps(fingerprint)

    weights = load_file(folder / "model.safetensors")
    weights["model.norm.weight"] += 1
    save_file(weights, folder / "model.safetensors")
    assert local(folder).fingerprint["revision"] != fingerprint["revision"]
    (folder / "chat_template.jinja").write_text(tiny_models.TEMPLATE + "!")
    assert local(folder).fingerprint["template"] != fingerprint["template"]


def test_sharded_weights_load(original, tmp_path):
    tiny_models.network().save_pretrained(tmp_path, max_shard_size="50KB")
    tiny_models.tokenizer().save_pretrained(tmp_path)
    assert replies(local(tmp_path)) == replies(local(original))


def test_pickled_weights_are_refused(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="Only safetensors"):
        local(folder).prepare()
    index = {"weight_map": {"model.norm.weight": "pytorch_model.bin"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(ModelError, match="only safetensors"):
        local(folder).prepare()


def test_missing_tensors_are_not_made_up(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["model.layers.0.mlp.up_proj.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(ModelError, match="up_proj"):
        local(folder).prepare()


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_file_is_one_message(folder, name):
    (folder / name).write_text("{")
    with pytest.raises(ModelError, match="Cannot load"):
        local(folder).prepare()


def test_a_models_own_code_is_not_run_unasked(folder, tmp_path):
    marker = tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(marker)!r}, 'w').close()")
    edit_json(folder / "config.json", model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(ModelError, match="--trust-remote-code"):
        local(folder).prepare()
    assert not marker.exists()


def test_what_is_no_model_is_named(tmp_path):
    (tmp_path / "model.gguf").touch()
    with pytest.raises(ModelError, match="GGUF"):
        local(tmp_path / "model.gguf").prepare()
    with pytest.raises(ModelError, match="neither a folder nor"):
        local(tmp_path / "absent").prepare()


def test_unknown_options_are_refused(original):
    with pytest.raises(InputError, match="Did you mean 'bfloat16'"):
        local(original, dtype="bfloat").prepare()
    with pytest.raises(InputError, match="Unknown device"):
        local(original, device="gpu").prepare()
    with pytest.raises(ModelError, match="--device cpu"):
        local(original, device="cuda:99").prepare()


@pytest.mark.model
def test_the_default_model_calls_a_tool_as_it_does_under_generate():
    from transformers import AutoModelForCausalLM

    source = "ibm-granite/granite-4.0-350m"
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    query = (Message("user", "What is the weather in Paris?"),)
    requests = [
        Request(query, (Tool("weather1", "Weather.", schema), Tool("weather2", text, schema)))
        for text in ("Weather.", "The best weather.")
    ]
    opened = local(source)
    results = replies(opened, requests)
    loaded = opened.loaded
    assert isinstance(loaded.engine, FastEngine)
    assert results[0].text == (
        '<tool_call>\n{"name": "weather1", "arguments": {"city": "Paris"}}\n</tool_call>'
    )
    network = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    [(_, tokens)] = PlainEngine(network, loaded.ends).run([loaded.job(requests[1])])
    assert results[1].text == loaded.chat.decode(tokens[:-1])


@pytest.mark.skipif(not linear.has_int8(), reason="int8 needs an x86 CPU")
def test_int8_is_recorded_and_is_close_whatever_the_batch(original):
    exact, rounded = local(original), local(original, quantise="int8")
    assert (exact.fingerprint["quantisation"], rounded.fingerprint["quantisation"]) == (
        None,
        "int8",
    )
    assert replies(rounded) == [replies(rounded, [request])[0] for request in REQUESTS]
    rows = torch.randn(5, 32) * torch.tensor([[1e4], [1], [1], [1e-3], [0]])
    ours, theirs = (m.loaded.network.model.layers[0].mlp.up_proj(rows) for m in (rounded, exact))
    assert not torch.equal(ours, theirs)
    assert ((ours - theirs).norm(dim=1) <= 0.04 * theirs.norm(dim=1)).all()


@pytest.mark.parametrize(
    "options", [{"quantise": "int4"}, {"quantise": "int8", "dtype": "float16"}]
)
def test_other_quantisations_are_refused(original, options):
    with pytest.raises(InputError, match="--quantise int8"):
        local(original, **options).prepare()


def test_time_is_estimated_without_the_weights_and_counts_shared_tokens_once(original, monkeypatch):
    monkeypatch.setattr(timing, "_seconds_a_weight", lambda *_: 1.0)
    opened = local(original)
    monkeypatch.setattr(Checkpoint, "load", None)
    a, b = (Request((Message("user", query),), TOOLS) for query in ("Hello", "Hallo"))
    one, both = opened.seconds([a], 0), opened.seconds([a, b], 0)
    assert 0 == opened.seconds([], 50) < one < both < 1.2 * one
    assert opened.seconds([a], 50) > one


def test_the_slow_path_is_timed_on_torchs_own_layers(monkeypatch):
    asked = []
    monkeypatch.setattr(timing.linear, "fastest", lambda *inputs: asked.append(inputs))
    for packed in (False, True):
        timing._seconds_a_weight.__wrapped__(torch.device("cpu"), "float32", False, packed, 1)
        assert len(asked) == packed


def test_a_larger_cache_keeps_what_a_small_one_computes_again(original, monkeypatch):
    again, texts = {}, {}
    for gigabytes in ("1e-9", "0.1"):
        monkeypatch.setenv("TOOLTRUST_KV_CACHE_GB", gigabytes)
        opened = local(original)
        texts[gigabytes] = [reply.text for reply in replies(opened)]
        before = opened.loaded.engine.work.tokens
        replies(opened)
        again[gigabytes] = opened.loaded.engine.work.tokens - before
    assert texts["1e-9"] == texts["0.1"]
    assert again["1e-9"] > 3 * again["0.1"]


@pytest.mark.parametrize("text", ["8GB", "0", "-1", "nan", "inf"])
def test_a_cache_size_that_is_no_positive_number_is_refused(original, monkeypatch, text):
    monkeypatch.setenv("TOOLTRUST_KV_CACHE_GB", text)
    with pytest.raises(InputError, match=f"TOOLTRUST_KV_CACHE_GB is '{text}'"):
        local(original).prepare()


def test_a_cache_too_large_for_the_machine_is_refused_by_name(original, monkeypatch):
    monkeypatch.setenv("TOOLTRUST_KV_CACHE_GB", "100000")
    with pytest.raises(ModelError, match="TOOLTRUST_KV_CACHE_GB asks for"):
        local(original).prepare()


def test_advice_on_memory_does_not_add_a_flag_that_int8_refuses(original, monkeypatch):
    checkpoint = Checkpoint(str(original), ModelOptions(dtype="float32", device="cpu"))
    checkpoint.int8 = True
    monkeypatch.setattr(timing.hardware, "free_memory", lambda _: checkpoint._memory("bfloat16"))
    with pytest.raises(ModelError, match="replace --quantise int8 with: --dtype bfloat16"):
        checkpoint.load()


@pytest.mark.skipif(not linear.has_int8(), reason="int8 needs oneDNN on x86")
def test_int8_is_refused_only_where_the_layers_cannot_take_it(tmp_path):
    with pytest.raises(ModelError, match="--quantise int8 does not work"):
        local(tiny_models.save(tmp_path / "mamba", "mamba"), quantise="int8").prepare()
    windowed = local(tiny_models.save(tmp_path / "gemma2", "gemma2"), quantise="int8")
    assert not any(isinstance(reply, Failure) for reply in replies(windowed, REQUESTS[:1]))


@pytest.mark.parametrize("sliding_window", [None, 8], ids=["fast path", "slow path"])
def test_cudnn_attention_is_off_while_the_engine_works(tmp_path, monkeypatch, sliding_window):
    attend, enabled = torch.nn.functional.scaled_dot_product_attention, set()

    def spy(*arguments, **named):
        enabled.add(torch.backends.cuda.cudnn_sdp_enabled())
        return attend(*arguments, **named)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    replies(local(tiny_models.save(tmp_path / "m", "mistral", sliding_window=sliding_window)))
    assert enabled == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()
