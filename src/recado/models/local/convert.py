"""Turns SmolLM3's published safetensors into a quantized GGUF file, a few rows at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights are stored in)
import numpy as np
from gguf import GGMLQuantizationType as Quantization
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from safetensors import safe_open

ROWS = 2048  # Rows quantized at once: this bounds the memory that conversion needs.


def convert(source: Path, target: Path) -> None:
    """Write `target` from the model folder `source`."""
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "smollm3")
    _describe_architecture(writer, config)
    _describe_tokenizer(writer, source, config["vocab_size"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    plan = []
    for file, key, shape in _tensors(source):
        name = names.get_name(key, try_suffixes=(".weight",)) or key
        role = name.split(".")[-2]
        kind = _quantization(role, shape)
        size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
        writer.add_tensor_info(name, shape, np.dtype(np.float32), size, kind)
        plan.append((file, key, kind, heads.get(role)))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for file, key, kind, count in track(plan, "Converting", console=Console(stderr=True)):
        # Opened per tensor, so that pages already converted leave this process's memory.
        with safe_open(file, framework="numpy") as weights:
            tensor = weights.get_tensor(key)
        writer.write_tensor_data(_quantize(_interleave(tensor, count) if count else tensor, kind))
    writer.close()


def _tensors(source: Path) -> Iterator[tuple[Path, str, list[int]]]:
    for file in sorted(source.glob("*.safetensors")):
        with safe_open(file, framework="numpy") as weights:
            for key in weights.offset_keys():
                yield file, key, weights.get_slice(key).get_shape()


def _quantization(role: str, shape: list[int]) -> Quantization:
    if len(shape) == 1:
        return Quantization.F32
    return Quantization.Q8_0 if role in ("token_embd", "attn_v") else Quantization.Q4_0


def _interleave(tensor: NDArray[Any], heads: int) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows of a head; the published weights pair its halves."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def _quantize(tensor: NDArray[Any], kind: Quantization) -> NDArray[Any]:
    blocks = (tensor[row : row + ROWS].astype(np.float32) for row in range(0, len(tensor), ROWS))
    return np.concatenate([gguf.quantize(block, kind) for block in blocks])


def _describe_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name("SmolLM3")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_array("smollm3.attention.rope_pattern", [bool(n) for n in config["no_rope_layers"]])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, size: int) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = [f"[PAD{index}]" for index in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)
