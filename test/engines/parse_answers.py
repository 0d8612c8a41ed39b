"""Puts answers through vLLM's parsers, whole and a token at a time, as its server does.

    parse_answers.py RESULTS < CASES

CASES is a JSON list of objects with the names of two parsers, "tools" and "reasoning", and an "answer".
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from make_model import write_tokenizer
from transformers import AutoTokenizer
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.parser import ParserManager

# These are the markers that have a token of their own in the models' tokenizers.
MARKER = re.compile(
    r"<\|[^<>]+>|<[^<>]+\|>|<｜tool[^<>]+>|｜DSML｜|\]<\]minimax\[>\[|\[/?[A-Z_]+\]|<escape>"
    r"|</?(?:\w+:)?(?:think|\w*tool_call|arg_key|arg_value|\w+_function_call)>"
)
THINKING = {"enable_thinking": True, "thinking": True}
TOOL = {"name": "read_file", "parameters": {"type": "object", "properties": {"path": {"type": "string"}}}}


def tokenizer_for(answer: str):
    with tempfile.TemporaryDirectory() as folder:
        write_tokenizer(Path(folder), sorted({"<think>", "</think>", "<assistant>", *MARKER.findall(answer)}))
        return AutoTokenizer.from_pretrained(folder)


def outcome(reasoning: str | None, content: str | None, calls: list) -> dict:
    return {
        "reasoning": (reasoning or "").strip(),
        "content": (content or "").strip(),
        "name": "".join(call.name or "" for call in calls),
        "arguments": "".join(call.arguments or "" for call in calls),
    }


def parse(case: dict) -> dict:
    parser_class = ParserManager.get_parser(case["tools"], case["reasoning"], enable_auto_tools=True)
    if not case["answer"]:
        return {}
    tokenizer = tokenizer_for(case["answer"])
    tokens = tokenizer.encode(case["answer"], add_special_tokens=False)
    request = ChatCompletionRequest(
        messages=[{"role": "user", "content": "Go"}], tools=[{"type": "function", "function": TOOL}], chat_template_kwargs=THINKING
    )

    parser = parser_class(tokenizer, request.tools, chat_template_kwargs=THINKING)
    reasoning, content, calls = parser.parse(case["answer"], request, enable_auto_tools=True, model_output_token_ids=tokens)
    whole = outcome(reasoning, content, calls or [])

    parser = parser_class(tokenizer, request.tools, chat_template_kwargs=THINKING)
    prompt = tokenizer.encode("Go", add_special_tokens=False)
    deltas = [
        parser.parse_delta(tokenizer.decode([token]), [token], request, prompt, finished=i == len(tokens) - 1)
        for i, token in enumerate(tokens)
    ]
    deltas = [delta for delta in deltas if delta]
    streamed = outcome(
        "".join(delta.reasoning or "" for delta in deltas),
        "".join(delta.content or "" for delta in deltas),
        [call.function for delta in deltas for call in delta.tool_calls if call.function],
    )
    return {"whole": whole, "streamed": streamed}


def result_of(case: dict) -> dict:
    try:
        return parse(case)
    except Exception as error:
        return {"error": repr(error)}


Path(sys.argv[1]).write_text(json.dumps([result_of(case) for case in json.load(sys.stdin)]))
