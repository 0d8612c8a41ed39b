// Calls Vercel's AI SDK with its defaults, and prints the usage of each answer.

import assert from "node:assert/strict";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: async ({ city }) => `Sunny in ${city}` });
const question = { role: "user", content: "How is the weather?" };

async function note(result, text) {
  assert.equal(await result.text, text);
  for (const { usage } of await result.steps) {
    console.log(JSON.stringify({ input: usage.inputTokens, cached: usage.inputTokenDetails.cacheReadTokens ?? 0, output: usage.outputTokens }));
  }
  return (await result.response).messages;
}

for (const generate of [generateText, streamText]) {
  const settings = { model: openai("coder"), tools: { weather }, stopWhen: stepCountIs(3) };
  const answered = await note(await generate({ ...settings, messages: [question] }), "Sunny in Oslo");
  await note(await generate({ ...settings, messages: [question, ...answered, question] }), "Sunny in Oslo");
  await note(await generate({ model: openai.chat("coder"), messages: [question] }), "Fine");
}
