// Tries a captured turn on the model that is chosen, and puts each answer beside the earlier ones.

import { fragment, sentence } from "./playground-calls.js";
import { one } from "./playground-turn.js";

const form = document.querySelector("#replay");

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const run = one("[type=submit]", HTMLButtonElement, form);
  const stop = one("[type=button]", HTMLButtonElement, form);
  const status = one("[role=status]", HTMLElement, form);
  const model = one("select", HTMLSelectElement, form).value;
  const running = new AbortController();
  stop.onclick = () => running.abort();
  [run.hidden, stop.hidden, status.textContent] = [true, false, `Waiting for ${model}…`];
  stop.focus();
  try {
    const { nodes } = await fragment("replays", { id: form.getAttribute("data-turn"), model }, running.signal);
    one("#answers", HTMLElement).append(...nodes);
    status.textContent = `${model} has answered.`;
  } catch (error) {
    status.textContent = running.signal.aborted ? "Stopped." : sentence(error);
  }
  [run.hidden, stop.hidden] = [false, true];
  run.focus();
});
