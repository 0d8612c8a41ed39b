// The Playground's page. The conversation lives here and nowhere else.

import { deltas, fragment, post, sentence } from "./playground-calls.js";
import { Turn, following, one } from "./playground-turn.js";

const PREVIEW_DELAY_MS = 200;

const form = one("#playground", HTMLFormElement);
const prompt = one("#prompt", HTMLTextAreaElement);
const part = (/** @type {string} */ id) => one(`#${id}`, HTMLElement);
const button = (/** @type {string} */ id) => one(`#${id}`, HTMLButtonElement);
const value = (/** @type {string} */ name) => one(`[name=${name}]`, /** @type {new () => HTMLInputElement} */ (HTMLElement), form).value;

/** @type {{prompt: string, answer: string}[]} */
let history = [];
/** @type {{request: string, token: string, optimized: string} | null} the one on show, and the request that it is for */
let proposal = null;
/** @type {AbortController | null} stops the run or the rewrite that is under way */
let working = null;
let previewing = new AbortController();

function conversation() {
  const number = (/** @type {string} */ name) => (value(name) === "" ? undefined : Number(value(name)));
  return {
    model: value("model"), system: value("system"), history, prompt: prompt.value,
    max_tokens: number("max_tokens"), temperature: number("temperature"),
    optimize: one("[name=optimize]", HTMLInputElement).checked,
  };
}

const comparing = () => proposal?.request === JSON.stringify(conversation());

/** Brings the controls in line with the state. */
function refresh() {
  const ready = !working && prompt.value.trim() !== "";
  const valid = comparing();
  const { optimize } = conversation();
  const started = part("turns").hasChildNodes();
  part("welcome").hidden = started || Boolean(proposal);
  button("new-chat").disabled = Boolean(working) || !(started || proposal);
  button("stop").hidden = !working;
  Object.assign(button("send"), { hidden: Boolean(working), disabled: !ready || valid });
  button("propose").disabled = !ready || !optimize;
  one("[name=level]", HTMLSelectElement).disabled = !optimize;
  if (!proposal) part("comparison").replaceChildren();
  form.querySelector("[data-edited]")?.toggleAttribute("hidden", valid);
  for (const run of form.querySelectorAll("[data-run]")) run.toggleAttribute("disabled", !ready || !valid);
  preview();
}

/** Shows the route, the count and the estimate, once typing pauses. */
function preview() {
  previewing.abort();
  const { signal } = (previewing = new AbortController());
  if (comparing()) return part("preview").replaceChildren("Choose which prompt to run, or edit this one.");
  if (prompt.value.trim() === "") return part("preview").replaceChildren("Enter sends. Shift+Enter starts a new line.");
  setTimeout(async () => {
    const { nodes } = await fragment("preview", conversation(), signal).catch((error) => ({ nodes: [sentence(error)] }));
    if (!signal.aborted) following(() => part("preview").replaceChildren(...nodes));
  }, PREVIEW_DELAY_MS);
}

/**
 * Does one thing at a time, which Stop can end, and shows its error.
 * @param {(signal: AbortSignal) => Promise<void>} job
 */
async function work(job) {
  if (working || prompt.value.trim() === "" || !form.reportValidity()) return;
  const { signal } = (working = new AbortController());
  part("failure").hidden = true;
  try {
    await job(signal);
  } catch (error) {
    if (!signal.aborted) Object.assign(part("failure"), { textContent: sentence(error), hidden: false });
  }
  working = null;
  following(refresh);
}

/** @param {AbortSignal} signal */
async function propose(signal) {
  const request = conversation();
  const label = button("propose").textContent;
  button("propose").textContent = "Optimizing…";
  refresh();
  try {
    const { nodes, token, optimized } = await fragment("proposals", { ...request, level: value("level"), rewriter: value("rewriter") }, signal);
    proposal = { request: JSON.stringify(request), token, optimized };
    part("comparison").replaceChildren(...nodes);
    one(".comparison", HTMLElement).focus();
    scrollTo(0, document.documentElement.scrollHeight);
  } finally {
    button("propose").textContent = label;
  }
}

/**
 * @param {AbortSignal} signal
 * @param {string} [choice] which of the proposal's prompts to run
 */
async function send(signal, choice) {
  const request = conversation();
  const offered = proposal;
  const chosen = choice && offered ? { token: offered.token, optimized: offered.optimized, run: choice } : undefined;
  const said = chosen?.run === "optimized" ? chosen.optimized : request.prompt;
  const turn = new Turn(said);
  part("turns").append(turn.node);
  [prompt.value, proposal] = ["", null];
  refresh();
  prompt.focus();
  scrollTo(0, document.documentElement.scrollHeight);

  let id = "";
  try {
    const response = await post("runs", { ...request, proposal: chosen }, signal);
    id = response.headers.get("X-Request-Id") ?? "";
    let remark = "";
    for await (const delta of deltas(response)) {
      turn.add(delta);
      if (delta.cut) remark = "The answer reached the output cap or the end of the model’s window.";
    }
    turn.end(remark, "neutral");
  } catch (error) {
    if (!turn.started && prompt.value.trim() === "") {
      turn.node.remove();
      prompt.value = request.prompt; // to be sent again
      throw error;
    }
    turn.end(signal.aborted ? "Stopped." : sentence(error), signal.aborted ? "neutral" : "danger");
  }
  if (turn.answer.trim()) history = [...history, { prompt: said, answer: turn.answer }];
  if (id) turn.account(id);
}

form.addEventListener("input", () => following(refresh));
form.addEventListener("invalid", () => part("more").toggleAttribute("open", true), true);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  work(send);
});

form.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  const { run, starter, dismiss } = target.dataset;
  if (run) work((signal) => send(signal, run));
  if (target.id === "propose") work(propose);
  if (target.id === "stop") working?.abort();
  if (starter) prompt.value = starter;
  if (dismiss !== undefined) proposal = null;
  if (starter || dismiss !== undefined || target.id === "stop") {
    prompt.focus();
    refresh();
  }
});

prompt.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (comparing()) one("[data-run]", HTMLElement).focus();
  else work(send);
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") working?.abort();
});

button("new-chat").addEventListener("click", () => {
  [history, proposal] = [[], null];
  part("turns").replaceChildren();
  part("failure").hidden = true;
  prompt.focus();
  refresh();
});

const wide = matchMedia("(width >= 1100px)");
const showSettings = () => part("more").toggleAttribute("open", wide.matches);
wide.addEventListener("change", showSettings);
showSettings();
refresh();
