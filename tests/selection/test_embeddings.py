"""Embedding models are run as their own files say, see all of a text, and run no code."""

import json
import pickle
import shutil
import string
from pathlib import Path

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import BertConfig, BertModel, BertTokenizer

from tooltrust.core.errors import InputError, ModelError
from tooltrust.selection import embeddings
from tooltrust.selection.embeddings import Embedder

LENGTH = 24
QUERIES, TEXTS = ["a b c", "x y"], ["c d e f", "x z", "q"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """Random weights, and one token a letter."""
    folder = tmp_path_factory.mktemp("bert")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, "天", "气"]
    BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=1, initializer_range=0.5, **sizes)
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def save(bert):
    def save(pooling="mean", dense=False, **settings):
        layers = [
            modules.Transformer(str(bert), max_seq_length=LENGTH),
            modules.Pooling(16, pooling),
        ]
        layers += [modules.Dense(16, 8)] if dense else []
        model = SentenceTransformer(modules=layers, device="cpu", **settings)
        model.save("model", create_model_card=False)
        return model

    return save


def cosines(model, queries, texts):
    scores = model.similarity(model.encode(queries, prompt=""), model.encode(texts, prompt=""))
    return [pytest.approx(row, abs=1e-5) for row in scores.tolist()]


def edit(name, change):
    path = Path("model", name)
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


@pytest.mark.parametrize(
    ("pooling", "dense"), [("cls", False), ("max", False), ("lasttoken", False), ("mean", True)]
)
def test_the_models_own_pooling_and_layers_are_used(save, pooling, dense):
    model = save(pooling, dense)
    assert list(Embedder("model").similarities(QUERIES, TEXTS)) == cosines(model, QUERIES, TEXTS)


@pytest.mark.parametrize("name", ["document", "passage"])
def test_queries_and_documents_get_their_prompts(save, name):
    model = save(prompts={"query": "q ", name: "d d "})
    texts = [*TEXTS, QUERIES[0]]
    expected = cosines(model, [f"q {q}" for q in QUERIES], [f"d d {text}" for text in texts])
    assert list(Embedder("model").similarities(QUERIES, texts)) == expected


@pytest.mark.parametrize("filler", ["a ", "天气"])
def test_text_past_the_models_length_is_seen(save, filler):
    save(prompts={"query": "q ", "document": "q "})
    room = LENGTH - 3  # beside the prompt, [CLS] and [SEP]
    padding = filler * (2 * room)
    embedder = Embedder("model")
    ((with_ending, without),) = embedder.similarities(["x y z"], [padding + "x y z", padding])
    assert with_ending == pytest.approx(1)
    assert without < 0.99
    assert list(embedder.similarities([padding + "x y z"], ["x y z"])) == [[pytest.approx(1)]]


def test_empty_and_broken_text_is_embedded(save):
    save()
    ((empty, broken),) = Embedder("model").similarities([""], ["", "a \ud800"])
    assert (empty, broken < 1) == (pytest.approx(1), True)


class LeavesAMark:
    def __reduce__(self):
        return Path.touch, (Path("ran").absolute(),)


def own_module():
    Path("model/custom.py").write_text(f"open({str(Path('ran').absolute())!r}, 'w')")
    edit("modules.json", lambda listed: [listed[0] | {"type": "custom.Layer"}, *listed[1:]])


def pickled(folder):
    Path(folder, "model.safetensors").unlink()
    Path(folder, "pytorch_model.bin").write_bytes(pickle.dumps(LeavesAMark()))


def network_in_a_subfolder():
    shutil.copytree("model", "inner")
    pickled(shutil.move("inner", "model"))
    edit("modules.json", lambda listed: [listed[0] | {"path": "inner"}, *listed[1:]])


def pickles_turned_on():
    Path("model/pytorch_model.bin").write_bytes(pickle.dumps(LeavesAMark()))
    settings = {"model_args": {"weights_only": False, "use_safetensors": False}}
    edit("sentence_bert_config.json", lambda config: config | settings)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (own_module, "custom.Layer"),
        (lambda: pickled("model"), "lacks model.safetensors"),
        (lambda: pickled("model/2_Dense"), "lacks 2_Dense/model.safetensors"),
        (network_in_a_subfolder, "in 'inner'"),
        (pickles_turned_on, "changes how weights are loaded"),
        (lambda: Path("model/modules.json").write_text("[{"), "--embedding-model"),
        (lambda: edit("1_Pooling/config.json", lambda c: c | {"pooling_mode": "x"}), "pooling"),
    ],
)
def test_a_folder_that_could_run_code_or_is_damaged_is_refused(save, change, cause):
    save(dense=True)
    change()
    with pytest.raises(ModelError, match=cause):
        Embedder("model").similarities(QUERIES, TEXTS)
    assert not Path("ran").exists()


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(embeddings, "EXTRA", ("not_installed",))
    with pytest.raises(InputError, match=r"\[embeddings\]"):
        Embedder("model")


@pytest.mark.model
def test_the_default_model_finds_a_tool_by_the_end_of_its_description(tooltrust):
    preamble = "This tool belongs to our company platform, and follows its usual rules. " * 30
    purposes = {"a": "Gives the weather forecast.", "b": "Tracks a parcel.", "c": "Plays music."}
    tools = [
        {"name": name, "description": preamble + purpose, "inputSchema": {"type": "object"}}
        for name, purpose in purposes.items()
    ]
    queries = {"a": "Will it rain tomorrow?", "b": "Where is my package?", "c": "Put on a song"}
    Path("tools.json").write_text(json.dumps({"tools": tools}))
    lines = (json.dumps({"query": query, "tool": name}) for name, query in queries.items())
    Path("queries.jsonl").write_text("\n".join(lines))
    flags = ["--queries", "queries.jsonl", "--retriever", "embeddings", "--json"]
    assert tooltrust("eval", "tools.json", *flags).json["accuracy"]["value"] == 1
