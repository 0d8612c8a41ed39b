"""Writes a model of a few kilobytes, with random weights and a token for each byte.

    make_model.py FOLDER [--mistral | --reranker]

With --mistral it has Mistral's real tokenizer, and the files by which vLLM knows one of Mistral's models.
"""

import importlib.util
import json
import shutil
import sys
from pathlib import Path

import numpy
from safetensors.numpy import save_file
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

WIDTH = 64
END = "<|im_end|>"


def write_tokenizer(folder: Path, markers: list[str]) -> int:
    """Writes a tokenizer that has a token for each marker too, and returns its size."""
    vocabulary = {symbol: i for i, symbol in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges=[]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens([END, "<|im_start|>"])
    tokenizer.add_tokens([AddedToken(marker, normalized=False) for marker in markers])
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": END}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return tokenizer.get_vocab_size()


def copy_mistral_tokenizer(folder: Path) -> int:
    source = Path(importlib.util.find_spec("mistral_common").origin).parent / "data" / "tekken_240911.json"
    shutil.copy(source, folder / "tekken.json")
    return json.loads(source.read_text())["config"]["default_vocab_size"]


def write_weights(folder: Path, vocabulary_size: int, reranks: bool = False) -> None:
    config = {
        "architectures": ["LlamaForCausalLM"], "model_type": "llama", "dtype": "float32",
        "vocab_size": vocabulary_size, "max_position_embeddings": 131072, "tie_word_embeddings": True,
        "hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1,
        "bos_token_id": None, "eos_token_id": None,
    }
    if reranks:
        config |= {"architectures": ["LlamaForSequenceClassification"], "id2label": {"0": "score"}}
    (folder / "config.json").write_text(json.dumps(config))
    shapes = {"embed_tokens": (vocabulary_size, WIDTH), "norm": (WIDTH,)}
    for name in ("input_layernorm", "post_attention_layernorm"):
        shapes[f"layers.0.{name}"] = (WIDTH,)
    for name in ("self_attn.q", "self_attn.k", "self_attn.v", "self_attn.o", "mlp.gate", "mlp.up", "mlp.down"):
        shapes[f"layers.0.{name}_proj"] = (WIDTH, WIDTH)
    random = numpy.random.default_rng(1)
    tensors = {f"model.{name}.weight": random.standard_normal(shape, dtype="float32") for name, shape in shapes.items()}
    if reranks:
        tensors["score.weight"] = random.standard_normal((1, WIDTH), dtype="float32") / WIDTH
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if "--mistral" in sys.argv:
        write_weights(target, copy_mistral_tokenizer(target))
        (target / "consolidated.safetensors").hardlink_to(target / "model.safetensors")
    else:
        markers = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]
        write_weights(target, write_tokenizer(target, markers), reranks="--reranker" in sys.argv)
