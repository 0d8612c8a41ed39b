"""Calls the Anthropic SDK's helpers with their defaults, and prints the usage of each answer."""

import json

import anthropic
from pydantic import BaseModel

client = anthropic.Anthropic()
ASK = {"model": "coder", "max_tokens": 1000, "messages": [{"role": "user", "content": "How is the weather?"}]}


class City(BaseModel):
    city: str


@anthropic.beta_tool
def weather(city: str) -> str:
    """Tells the weather."""
    return f"Sunny in {city}"


def note(message):
    usage = message.usage
    cached = usage.cache_read_input_tokens
    print(json.dumps({"input": usage.input_tokens + cached, "cached": cached, "output": usage.output_tokens}))
    return message


assert note(client.messages.create(**ASK)).content[-1].text == "Fine"
with client.messages.stream(**ASK) as stream:
    assert "".join(stream.text_stream) == "Fine"
    note(stream.get_final_message())
assert note(client.messages.parse(**ASK, output_format=City)).parsed_output.city == "Oslo"

turns = [note(message) for message in client.beta.messages.tool_runner(**ASK, tools=[weather])]
assert turns[-1].content[-1].text == "Sunny in Oslo", turns
turns = [note(stream.get_final_message()) for stream in client.beta.messages.tool_runner(**ASK, tools=[weather], stream=True)]
assert turns[-1].content[-1].text == "Sunny in Oslo", turns

assert client.messages.count_tokens(model="coder", messages=ASK["messages"]).input_tokens > 0
assert [model.id for model in client.models.list()] == ["coder"]
