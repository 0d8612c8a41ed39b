"""Writes a safetensors Llama model as 8-bit GGUF. Usage: convert.py FOLDER FILE"""
import json
import os
import shutil
import sys
from pathlib import Path

import gguf
import numpy as np

Q8 = gguf.GGMLQuantizationType.Q8_0
# llama.cpp's names for the ways of splitting text that can be told by their steps alone.
SPLITTERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_tensors(path):
    """Yields each tensor of a safetensors file as float32."""
    data = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        first, end = entry["data_offsets"]
        raw = np.array(data[start + first : start + end])
        if entry["dtype"] == "BF16":  # the upper half of a float32
            values = (raw.view("<u2").astype(np.uint32) << 16).view(np.float32)
        else:
            values = raw.view({"F16": "<f2", "F32": "<f4"}[entry["dtype"]]).astype(np.float32)
        yield name, values.reshape(entry["shape"])


def write_shape(out, config):
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_quantization_version(gguf.GGML_QUANT_VERSION)
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(heads)
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_key_length(head_size)
    out.add_value_length(head_size)
    out.add_rope_dimension_count(head_size)
    out.add_rope_freq_base(config.get("rope_theta", 10000))
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])


def write_tokenizer(out, folder, size):
    tokenizer = read_json(folder / "tokenizer.json")
    pre = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in pre.get("pretokenizers", [pre]))
    if steps not in SPLITTERS:
        sys.exit("this model's tokenizer needs llama.cpp's convert_hf_to_gguf.py")
    tokens = [f"[PAD{i}]" for i in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, i in tokenizer["model"]["vocab"].items():
        tokens[i], kinds[i] = text, gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(SPLITTERS[steps])
    out.add_token_list(tokens)
    out.add_token_types(kinds)
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token.setdefault("bos", False)
    if (folder / "chat_template.jinja").exists():
        special.chat_template = (folder / "chat_template.jinja").read_text(encoding="utf-8")
    special.add_to_gguf(out, quiet=True)


def write_weights(out, files, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for path in files:
        for name, values in read_tensors(path):
            if name.endswith(".inv_freq"):
                continue
            target = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if target is None:
                sys.exit(f"unknown tensor {name}")
            if heads := rotated.get(name.split(".")[-2]):
                # Transformers rotates a head's halves against each other; llama.cpp, neighbours.
                values = values.reshape(heads, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)
            if values.ndim == 2 and values.shape[1] % 32 == 0:
                out.add_tensor(target, gguf.quants.quantize(values, Q8), raw_dtype=Q8)
            else:
                out.add_tensor(target, values)


def main(folder, target):
    config = read_json(folder / "config.json")
    config.setdefault("num_key_value_heads", config["num_attention_heads"])
    files = sorted(folder.glob("*.safetensors"))
    if shutil.disk_usage(target.parent).free < sum(f.stat().st_size for f in files):
        sys.exit(f"not enough disk space in {target.parent}")
    out = gguf.GGUFWriter(target, "llama")
    write_shape(out, config)
    write_tokenizer(out, folder, config["vocab_size"])
    write_weights(out, files, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    with open(target, "rb") as written:
        os.fsync(written.fileno())


main(Path(sys.argv[1]), Path(sys.argv[2]))
