"""Calls the OpenAI SDK's and the Agents SDK's helpers with their defaults, and prints the usage of each answer."""

import json

import agents
import openai
from pydantic import BaseModel

agents.set_tracing_disabled(True)  # It would send each run to OpenAI.
client = openai.OpenAI()
QUESTION = "How is the weather?"
MESSAGES = [{"role": "user", "content": QUESTION}]


class City(BaseModel):
    city: str


@agents.function_tool
def weather(city: str) -> str:
    """Tells the weather."""
    return f"Sunny in {city}"


def note_completion(answer):
    usage = answer.usage
    print(json.dumps({"input": usage.prompt_tokens, "cached": usage.prompt_tokens_details.cached_tokens, "output": usage.completion_tokens}))
    return answer.choices[0]


def note_response(answer):
    usage = answer.usage
    print(json.dumps({"input": usage.input_tokens, "cached": usage.input_tokens_details.cached_tokens, "output": usage.output_tokens}))
    return answer


assert note_completion(client.chat.completions.parse(model="coder", messages=MESSAGES, response_format=City)).message.parsed.city == "Oslo"
with client.chat.completions.stream(model="coder", messages=MESSAGES, stream_options={"include_usage": True}) as stream:
    assert note_completion(stream.get_final_completion()).message.content == "Fine"

assert note_completion(client.completions.create(model="coder", prompt="def f(", suffix=")")).text == "Fine"
chunks = list(client.completions.create(model="coder", prompt="def f(", stream=True, stream_options={"include_usage": True}))
assert "".join(choice.text for chunk in chunks for choice in chunk.choices) == "Fine"
chunks[-1].choices = chunks[0].choices
note_completion(chunks[-1])

first = note_response(client.responses.parse(model="coder", input=QUESTION, text_format=City))
assert first.output_parsed.city == "Oslo"
count = client.responses.input_tokens.count(model="coder", input="And now?", previous_response_id=first.id)
with client.responses.stream(model="coder", input="And now?", previous_response_id=first.id) as stream:
    assert note_response(stream.get_final_response()).usage.input_tokens == count.input_tokens

agent = agents.Agent(name="Forecaster", model="coder", tools=[weather])
previous = None
for _ in range(2):
    run = agents.Runner.run_sync(agent, QUESTION, previous_response_id=previous, auto_previous_response_id=True)
    assert run.final_output == "Sunny in Oslo", run
    previous = run.last_response_id
    for response in run.raw_responses:
        note_response(response)

embedding = client.embeddings.create(model="coder", input="Oslo")
print(json.dumps({"input": embedding.usage.prompt_tokens, "cached": 0, "output": 0}))
assert [model.id for model in client.models.list()] == ["coder"]
