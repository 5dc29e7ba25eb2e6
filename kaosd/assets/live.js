// Keeps the page's live parts as the daemon has them (see web/live.rs).
//
// A part that someone is typing in, or any part while a card is dragged, waits its turn.

/**
 * The element that `selector` names, which the templates guarantee.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T}
 */
export const the = (selector, within = document) => /** @type {T} */ (within.querySelector(selector));

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T[]}
 */
export const all = (selector, within = document) => /** @type {T[]} */ ([...within.querySelectorAll(selector)]);

/**
 * The element around an event's target that `selector` names.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export const around = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);

const RETRY_MS = 1000;

/** The HTML that is still to be shown, by the ID of its part. @type {Map<string, string>} */
const waiting = new Map();
let seen = document.querySelector("meta[name=seen]")?.getAttribute("content") ?? "";
let isHeld = false;
/** @type {EventSource | undefined} */
let stream;
let retry = 0;

/** @param {Element} part */
function isBeingWritten(part) {
  /** @type {HTMLTextAreaElement[]} */
  const fields = all("textarea", part);
  return fields.some((field) => field.value !== field.defaultValue);
}

export function showWaiting() {
  if (isHeld || waiting.size === 0) return;
  const focused = document.activeElement;
  const shown = [];
  for (const [id, text] of waiting) {
    const target = document.getElementById(id);
    if (target && isBeingWritten(target)) continue;
    waiting.delete(id);
    if (target) htmx.swap({ text, target, swap: "outerMorph", sourceElement: target });
    shown.push(id);
  }
  // A card that has changed columns is another element.
  if (focused?.id && document.activeElement === document.body) document.getElementById(focused.id)?.focus();
  document.dispatchEvent(new CustomEvent("live:shown", { detail: shown }));
}

/** @param {boolean} held */
export function hold(held) {
  isHeld = held;
  showWaiting();
}

function connect() {
  stream?.close();
  clearTimeout(retry);
  // A browser opens only six connections to one host, so hidden tabs hold none.
  if (document.hidden) return;
  const url = new URL("live" in document.body.dataset ? location.href : "/frame", location.href);
  url.searchParams.set("live", seen);
  stream = new EventSource(url);
  stream.onopen = () => (the("#offline").hidden = true);
  stream.onmessage = (event) => {
    seen = event.lastEventId;
    for (const part of JSON.parse(event.data)) waiting.set(/ id="([^"]+)"/.exec(part)?.[1] ?? "", part);
    showWaiting();
  };
  stream.addEventListener("trouble", (event) => the("#toasts").insertAdjacentHTML("beforeend", JSON.parse(event.data)));
  stream.onerror = () => {
    stream?.close();
    // Leaving the page is an error too, and should flash no banner.
    retry = setTimeout(() => {
      the("#offline").hidden = false;
      connect();
    }, RETRY_MS);
  };
}

/**
 * Shows another view of this page, such as a tab or a filter, without loading it.
 * @param {string | URL} url
 * @param {"pushState" | "replaceState"} entry
 */
export function view(url, entry = "pushState") {
  history[entry](null, "", url);
  connect();
}

addEventListener("popstate", connect);
addEventListener("pagehide", () => stream?.close());
addEventListener("pageshow", (event) => event.persisted && connect());
document.addEventListener("visibilitychange", connect);
document.addEventListener("input", showWaiting);
connect();
