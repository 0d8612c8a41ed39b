import os
import re
import time
from collections.abc import Callable, Iterator

import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, DynamicCache
from vllm.tokenizers import cached_tokenizer_from_config
from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager
from vllm.v1.kv_cache_interface import AttentionSpec
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase

from nogpu.host_cache import finish_transfers

SCRIPT = re.compile(r"SAY<<(.*?)>>END", re.S)
MISTRAL_MARKER = re.compile(r"(\[/?[A-Z_]+\])")
KV_TOKENS = int(os.environ.get("NOGPU_KV_TOKENS", 200_000))
STEP_SECONDS = float(os.environ.get("NOGPU_STEP_SECONDS", 0))


class Worker(WorkerBase):
    """Says what the prompt's last SAY<<…>>END holds; with none, runs the model greedily in transformers."""

    def init_device(self) -> None:
        self.answers: dict[str, tuple[int, Iterator[int]]] = {}

    def load_model(self, **_: object) -> None:
        self.tokenizer = cached_tokenizer_from_config(self.model_config)
        self.pools = self.model_config.runner_type == "pooling"
        kind = AutoModelForSequenceClassification if self.pools else AutoModelForCausalLM
        self.model = kind.from_pretrained(self.model_config.model, dtype=torch.float32)

    def get_supported_tasks(self) -> tuple[str, ...]:
        return ("classify",) if self.pools else ("generate",)

    def add_lora(self, _: object) -> bool:
        return True

    def get_supported_kv_cache_layouts(self) -> list[str]:
        return ["LBHNC"]

    def get_kv_cache_layer_configs(self) -> dict:
        self.spec = AttentionSpec(block_size=self.cache_config.block_size, num_kv_heads=1, head_size=64, dtype=torch.bfloat16)
        return {"model.layers.0.attn": FullAttentionManager.layer_config(self.spec)}

    def get_kv_connector_handshake_metadata(self) -> None:
        return None

    def determine_available_memory(self) -> int:
        return KV_TOKENS // self.spec.block_size * self.spec.page_size_bytes

    def compile_or_warm_up_model(self) -> CompilationTimes:
        return CompilationTimes(0, 0)

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name in ("initialize_from_config", "update_max_model_len", "reset_encoder_cache", "take_draft_token_ids"):
            return lambda *_, **__: None
        raise AttributeError(name)

    def encode(self, script: str) -> Iterator[int]:
        """Gives each marker such as [TOOL_CALLS] its own token, which Mistral's tokenizer does not do for text."""
        for piece in MISTRAL_MARKER.split(script):
            if piece in self.tokenizer.all_special_tokens:
                yield self.tokenizer.get_vocab()[piece]
            else:
                yield from self.tokenizer.encode(piece, add_special_tokens=False)

    def answer(self, request) -> Iterator[int | torch.Tensor]:
        prompt = request.prompt_token_ids
        if self.pools:
            with torch.inference_mode():
                yield self.model(torch.tensor([prompt])).logits[0].sigmoid()
        if scripts := SCRIPT.findall(self.tokenizer.decode(prompt)):
            yield from self.encode(scripts[-1].replace("ADAPTER", request.lora_request.lora_name if request.lora_request else ""))
            while True:
                yield self.tokenizer.eos_token_id
        cache = DynamicCache()
        while True:
            with torch.inference_mode():
                logits = self.model(torch.tensor([prompt]), past_key_values=cache, logits_to_keep=1).logits
            prompt = [int(logits[0, -1].argmax())]
            yield prompt[0]

    def execute_model(self, step) -> ModelRunnerOutput:
        for name in step.finished_req_ids:
            self.answers.pop(name, None)
        cached = step.scheduled_cached_reqs
        computed = dict(zip(cached.req_ids, cached.num_computed_tokens))
        for new in step.scheduled_new_reqs:
            computed[new.req_id] = new.num_computed_tokens
            earlier = self.answers.get(new.req_id)  # it was preempted
            self.answers[new.req_id] = len(new.prefill_token_ids), earlier[1] if earlier else self.answer(new)
        tokens = []
        for name, count in step.num_scheduled_tokens.items():
            prompt_length, answer = self.answers[name]
            tokens.append([next(answer)] if computed[name] + count >= prompt_length else [])
        time.sleep(STEP_SECONDS if tokens else 0)
        transfers = finish_transfers(step.kv_connector_metadata)
        names = list(step.num_scheduled_tokens)
        if self.pools:
            return ModelRunnerOutput(req_ids=names, pooler_output=[scores[0] if scores else None for scores in tokens])
        return ModelRunnerOutput(req_ids=names, sampled_token_ids=tokens, kv_connector_output=transfers)
