// The console's behaviour. Pages come whole from the server, and ask for these
// touches with data attributes:
//
//   data-open="id"  a button that opens a dialog     data-close   one that closes it
//   data-reopen     a dialog that opens on load      data-copy    a button that copies its <pre>
//   data-submit     a control that submits its form  data-live    a region kept up to date
//   data-preview    an <output> filled, as its form is typed in, from the URL given

const LIVE_INTERVAL_MS = 3000;
/** For data-live="brisk": something is under way. */
const BRISK_INTERVAL_MS = 1000;

/** Before a path, the key under which its scroll position is kept across a post. */
const PLACE = "place:";

/** The key under which the selector of the control that sent a form is kept. */
const SENDER = "sender";

/** Counts the previews asked for, so that a late answer cannot replace a newer one. */
let previews = 0;

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  if (button.dataset.open) open(document.getElementById(button.dataset.open));
  if ("close" in button.dataset) button.closest("dialog")?.close();
  if ("copy" in button.dataset) copy(button);
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && "submit" in target.dataset) target.form?.requestSubmit();
});

// On a closed list these keys would choose, and so leave the page, at every step.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof HTMLSelectElement && "submit" in target.dataset) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!/^(Arrow.+|Page.+|Home|End|\S)$/.test(key)) return;
  target.showPicker();
  event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) preview(target.form);
});

// A double click must not make two keys.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.ariaBusy) event.preventDefault();
  const dialog = form.closest("dialog"), list = form.querySelector("select:focus");
  const sender = dialog ? `[data-open="${dialog.id}"]` : list && `select[data-submit][name="${list.getAttribute("name")}"]`;
  if (sender) sessionStorage.setItem(SENDER, sender);
  if (form.method !== "post") return;
  form.ariaBusy = "true";
  sessionStorage.setItem(PLACE + location.pathname, String(scrollY));
});

// Unset filters stay out of the address.
document.addEventListener("formdata", (event) => {
  if (/** @type {HTMLFormElement} */ (event.target).method !== "get") return;
  const { formData } = /** @type {FormDataEvent} */ (event);
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);

// After Back, controls show what the page shows, not what was chosen on leaving it.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
});

// A form comes back to its place in a long page, unless there is something to read at the top.
const place = sessionStorage.getItem(PLACE + location.pathname);
sessionStorage.removeItem(PLACE + location.pathname);
if (place && document.querySelector(".toast:not([hidden]), dialog[data-reopen]") && !document.querySelector(".reveal")) scrollTo(0, Number(place));

// The keyboard goes on from where it was, too.
const sender = sessionStorage.getItem(SENDER);
sessionStorage.removeItem(SENDER);
if (sender && !document.querySelector(".reveal")) /** @type {HTMLElement | null} */ (document.querySelector(sender))?.focus({ preventScroll: true });

open(document.querySelector("dialog[data-reopen]"));
const live = document.querySelector("[data-live]");
if (live) refreshLater(live);

/** @param {Element | null} dialog */
function open(dialog) {
  if (!(dialog instanceof HTMLDialogElement)) return;
  dialog.querySelector("form")?.reset(); // drops what was typed before a Cancel
  dialog.showModal();
  preview(dialog.querySelector("form"));
}

/** @param {HTMLButtonElement} button */
async function copy(button) {
  const text = button.parentElement?.querySelector("pre");
  if (!text) return;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/** @param {HTMLFormElement | null} form */
async function preview(form) {
  const output = form?.querySelector("output");
  if (!form || !output?.dataset.preview) return;
  const turn = ++previews;
  const query = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  const text = await load(`${output.dataset.preview}?${query}`);
  if (turn === previews) output.value = text ?? "";
}

/** @param {Element} region */
function refreshLater(region) {
  setTimeout(refresh, region.getAttribute("data-live") === "brisk" ? BRISK_INTERVAL_MS : LIVE_INTERVAL_MS, region);
}

/**
 * Brings a region up to date, unless the reader has selected text or opened a dialog.
 * @param {Element} region
 */
async function refresh(region) {
  if (!document.hidden) {
    const html = await load(location.href);
    const fresh = html && new DOMParser().parseFromString(html, "text/html").querySelector("[data-live]");
    if (fresh && getSelection()?.isCollapsed && !document.querySelector("dialog[open]")) patch(region, fresh);
    document.querySelector("[data-stale]")?.toggleAttribute("hidden", Boolean(fresh));
  }
  refreshLater(region);
}

/**
 * Makes a node like another in place, which keeps the focus, the scrolling and what is unfolded.
 * A control is replaced if it changes at all, so that the focus is never on one that the reader did not choose.
 * @param {ChildNode} node
 * @param {ChildNode} fresh
 */
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element && fresh instanceof Element) || node.tagName !== fresh.tagName || node.matches("a, button, form, dialog")) {
    return node.replaceWith(fresh);
  }
  for (const { name } of [...node.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (name !== "open") node.setAttribute(name, value);
  const children = [...node.childNodes], wanted = [...fresh.childNodes];
  for (const child of children.slice(wanted.length)) child.remove();
  wanted.forEach((child, i) => (children[i] ? patch(children[i], child) : node.append(child)));
}

/**
 * @param {string} url
 * @returns {Promise<string | null>} the answer, or null if the daemon gave none
 */
async function load(url) {
  try {
    const response = await fetch(url, { headers: { "Launchpad-Background": "1" } });
    if (response.redirected || response.status === 404) location.reload(); // the session has ended, or the page's subject is gone
    return response.ok && !response.redirected ? await response.text() : null;
  } catch {
    return null;
  }
}
