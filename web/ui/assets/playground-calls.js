// The Playground's calls to the daemon. Every figure comes from there, already written out.

/**
 * @param {string} route
 * @param {object} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>} a success; anything else is thrown, with a message for the reader
 */
export async function post(route, body, signal) {
  const response = await fetch(`/playground/${route}`, {
    method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new Error("Launchpad cannot be reached");
  });
  if (response.redirected) throw new Error("your session has ended; sign in again in another tab to keep this chat");
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error?.message ?? `the request failed with status ${response.status}`);
}

/**
 * Calls a route that answers with a part of the page.
 * @param {string} route
 * @param {object} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<{nodes: Node[], token: string, optimized: string}>} the last two only for a proposal
 */
export async function fragment(route, body, signal) {
  const answer = await (await post(route, body, signal)).json();
  return { ...answer, nodes: [...new DOMParser().parseFromString(answer.html, "text/html").body.childNodes] };
}

/**
 * Reads a chat stream, and throws if it does not end well.
 * @param {Response} response
 * @returns {AsyncGenerator<{text: string, reasoning: string, cut: boolean}>}
 */
export async function* deltas(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; reader; ) {
    const { value, done } = await reader.read();
    if (done) break;
    const events = (pending + value).split("\n\n");
    pending = events.pop() ?? "";
    for (const event of events) {
      const data = event.slice("data: ".length);
      if (data === "[DONE]") return;
      const { error, choices } = JSON.parse(data);
      if (error) throw new Error(error.message);
      const { delta = {}, finish_reason: finish } = choices[0] ?? {};
      yield { text: delta.content ?? delta.refusal ?? "", reasoning: delta.reasoning_content ?? delta.reasoning ?? "", cut: finish === "length" };
    }
  }
  throw new Error("the answer was cut off");
}

/** @param {unknown} error */
export function sentence(error) {
  const message = error instanceof Error ? error.message : String(error);
  return `${message.charAt(0).toUpperCase()}${message.slice(1).replace(/\.$/, "")}.`;
}
