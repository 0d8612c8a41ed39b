// One prompt and its answer, on the Playground's page. A model's text is only ever put in text nodes.

import { fragment } from "./playground-calls.js";

const RECEIPT_TRIES = 40;
const RECEIPT_INTERVAL_MS = 250;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 */
export function one(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/**
 * Makes a change, and keeps the end of the page in view unless the reader has scrolled away from it.
 * @param {() => void} change
 */
export function following(change) {
  const page = document.documentElement;
  const atEnd = page.scrollHeight - page.scrollTop - innerHeight < 48;
  change();
  if (atEnd) scrollTo(0, page.scrollHeight);
}

export class Turn {
  answer = "";
  #reasoning = "";
  #frame = 0;

  /** @param {string} prompt */
  constructor(prompt) {
    this.node = one("article", HTMLElement, document.importNode(one("#turn", HTMLTemplateElement).content, true));
    this.node.ariaBusy = "true";
    this.#part(".said").textContent = prompt;
  }

  /** @param {string} selector */
  #part(selector) {
    return one(selector, HTMLElement, this.node);
  }

  get started() {
    return this.answer + this.#reasoning !== "";
  }

  /** @param {{text: string, reasoning: string}} delta */
  add({ text, reasoning }) {
    this.answer += text;
    this.#reasoning += reasoning;
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    following(() => {
      this.#part(".thought").hidden = !this.#reasoning;
      this.#part(".thought p").textContent = this.#reasoning.trim();
      this.#part(".reply").replaceChildren(...markdown(this.answer.trim()));
    });
  }

  /**
   * @param {string} remark why the answer is not whole, or ""
   * @param {"neutral" | "danger"} tone
   */
  end(remark, tone) {
    cancelAnimationFrame(this.#frame);
    this.#draw();
    this.node.ariaBusy = null;
    following(() => Object.assign(this.#part(".notice"), { textContent: remark, hidden: !remark, className: `notice ${tone}` }));
  }

  /**
   * Shows the usage and cost. A run that was stopped takes a moment to settle.
   * @param {string} id
   */
  async account(id) {
    for (let tries = 0; tries < RECEIPT_TRIES; tries++) {
      const { nodes } = await fragment("receipt", { id }).catch(() => ({ nodes: [] }));
      if (nodes.length) return following(() => this.#part("footer").replaceChildren(...nodes));
      await new Promise((resolve) => setTimeout(resolve, RECEIPT_INTERVAL_MS));
    }
    this.#part("footer").textContent = `The receipt of request ${id} is not ready. It will be under Requests.`;
  }
}

/**
 * Shows code fences, inline code, headings and bold text. The rest of Markdown reads well as it is.
 * @param {string} text
 */
function markdown(text) {
  return text.split(/\n*^ *```.*\n?/m).flatMap((piece, i) => {
    if (i % 2 === 0) return piece.replace(/^\n+/, "").split(/(`[^`\n]+`|\*\*[^*\n]+\*\*|^#{1,6} .+)/m).map(inline);
    const copy = Object.assign(element("button", "Copy"), { type: "button" });
    copy.dataset.copy = "";
    return [Object.assign(element("div", element("pre", piece), copy), { className: "code" })];
  });
}

/**
 * @param {string} piece
 * @param {number} i odd for a piece that is marked up
 * @returns {Node | string}
 */
function inline(piece, i) {
  if (i % 2 === 0) return piece;
  return piece.startsWith("`") ? element("code", piece.slice(1, -1)) : element("strong", piece.replace(/^#+ |\*\*/g, ""));
}

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
