// What every page does: clocks, toasts, dialogs, drafts, and the keys that lead between pages.

import { all, around, showWaiting, the, view } from "./live.js";

const TOAST_MS = 8000;

/** As the daemon writes a span of time. @param {number} seconds */
function span(seconds) {
  /** @param {number} count */
  const padded = (count) => String(count % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${padded(seconds)}s` : `${Math.floor(minutes / 60)}h ${padded(minutes)}m`;
}

function tick() {
  for (const clock of all("time[data-since]")) {
    clock.textContent = span(Math.max(0, Math.floor((Date.now() - Number(clock.dataset.since)) / 1000)));
  }
}

/** @param {string | undefined} id */
function openDialog(id) {
  const dialog = document.getElementById(id ?? "");
  if (dialog instanceof HTMLDialogElement) dialog.showModal();
  return dialog !== null;
}

/** @param {MouseEvent} event */
function onClick(event) {
  for (const menu of all(".notices[open]")) if (!around(event, ".notices")) menu.removeAttribute("open");
  around(event, ".toast")?.remove();
  around(event, "[data-closes]")?.closest("dialog")?.close();
  const question = around(event, "[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (openDialog(around(event, "[data-opens]")?.dataset.opens)) event.preventDefault();
  const link = around(event, "a[data-view], .pager a[href]");
  if (link instanceof HTMLAnchorElement) {
    event.preventDefault();
    view(link.href);
    link.closest(".column")?.querySelector(".cards")?.scrollTo(0, 0);
  }
}

let previousKey = "";

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const usual = around(event, "form")?.querySelector("[data-usual]");
    if (usual instanceof HTMLElement) usual.click();
  }
  if (key === "Escape") {
    around(event, ".field input")?.blur();
    for (const menu of all(".notices[open]")) menu.removeAttribute("open");
  }
  if (event.ctrlKey || event.metaKey || event.altKey || around(event, "input, textarea, dialog")) return;
  const attribute = previousKey === "g" ? "data-go" : "data-key";
  const control = all(`[${attribute}]`).findLast((it) => it.getAttribute(attribute) === key);
  previousKey = control ? "" : key;
  if (key === "?") openDialog("keys");
  if (!control) return;
  event.preventDefault();
  if (!(control instanceof HTMLInputElement)) control.click();
  else if (control.checkVisibility({ visibilityProperty: true })) control.select();
  else location.assign(control.form?.action ?? "/");
}

/** The tab keeps what is typed in a form until it is sent. @param {Element} form */
const draftName = (form) => `draft ${form.getAttribute("action")}`;

/** @param {Event} event */
function keepDraft(event) {
  const form = around(event, "form[data-draft]");
  if (!(form instanceof HTMLFormElement)) return;
  sessionStorage.setItem(draftName(form), JSON.stringify([...new FormData(form)]));
}

/** @param {Event} event */
function dropDraft(event) {
  const form = around(event, "form[data-draft]");
  // A plain form that is refused comes back filled in. A scripted one is reset once it is accepted.
  if (form && (event.type === "reset" || !form.hasAttribute("hx-boost"))) sessionStorage.removeItem(draftName(form));
}

/** @param {Element} form */
function restoreDraft(form) {
  for (const [name, value] of JSON.parse(sessionStorage.getItem(draftName(form)) ?? "[]")) {
    Object.assign(the(`[name=${name}]`, form) ?? {}, { value });
  }
}

/** @param {string | null | undefined} textContent */
function complain(textContent) {
  the("#toasts").append(Object.assign(document.createElement("div"), { className: "toast failed", textContent }));
}

/** A form that the daemon has accepted is emptied; one that it refused keeps what was typed. */
document.addEventListener("htmx:after:request", (event) => {
  const { sourceElement: form, request, response } = /** @type {CustomEvent} */ (event).detail.ctx;
  if (!(form instanceof HTMLFormElement)) return;
  if (request.method === "GET") return history.replaceState(null, "", request.action);
  if (response.status >= 400 || response.headers.has("x-refused")) return;
  form.reset();
  form.querySelector(".preview")?.removeAttribute("open");
  form.closest("dialog")?.close();
  showWaiting();
});

// The daemon's errors come as toasts. One from before its handlers, such as the guard's, does not.
document.addEventListener("htmx:response:error", (event) => {
  const { ctx } = /** @type {CustomEvent} */ (event).detail;
  complain(new DOMParser().parseFromString(ctx.text, "text/html").body.textContent);
  ctx.status = "refused";
});

// An open dialog hides the banner that says the daemon is gone.
document.addEventListener("htmx:error", (event) => around(event, ".preview") || complain(the("#toasts").dataset.unanswered));

new MutationObserver((changes) => {
  const added = changes.flatMap((change) => [...change.addedNodes]);
  for (const toast of added) setTimeout(() => toast.parentNode?.removeChild(toast), TOAST_MS);
  // Showing it anew puts it above an open dialog.
  the("#toasts").togglePopover(false);
  the("#toasts").togglePopover(true);
}).observe(the("#toasts"), { childList: true });

document.addEventListener("live:shown", () => {
  document.title = all("[data-title]")[0]?.dataset.title ?? document.title;
  tick();
});
document.addEventListener("click", onClick);
document.addEventListener("input", keepDraft);
document.addEventListener("submit", dropDraft);
document.addEventListener("reset", dropDraft);
all("form[data-draft]").forEach(restoreDraft);
// Early, so that the board does not take the l of "g l" for a step to the right.
document.addEventListener("keydown", onKey, { capture: true });
document.documentElement.dataset.scripted = "";
all(".sidebar [aria-current]")[0]?.scrollIntoView({ block: "nearest", inline: "center" });
setInterval(tick, 1000);
tick();
