// Dragging cards, walking and moving them by keyboard, and the filter.
//
// The daemon alone moves a card. A dropped one goes back at once, hidden, and a copy stands in for
// it until its column has news.

import { all, around, hold, the, view } from "./live.js";

/** After an accepted move, how long the copy may wait for that news. */
const PATIENCE_MS = 2000;
/** @type {Record<string, [number, number]>} */
const STEPS = {
  h: [-1, 0], l: [1, 0], k: [0, -1], j: [0, 1],
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
};

/** @type {HTMLDialogElement} */
const dialog = the("#move");

/** @param {Element} inner */
const stateOf = (inner) => inner.closest(".column")?.getAttribute("data-state") ?? "";
/** @param {HTMLElement} card @param {string | undefined} state */
const canMove = (card, state = "") => (card.dataset.moves ?? "").split(" ").includes(state);
/** @param {HTMLElement} card */
const moveUrl = (card) => `/tasks/${encodeURIComponent(card.dataset.task ?? "")}/move`;

/** @param {{ item: HTMLElement }} drag */
function onStart({ item: card }) {
  hold(true);
  document.body.classList.add("dragging");
  for (const column of all(".column")) {
    column.classList.toggle("open", canMove(card, column.dataset.state));
    column.classList.toggle("home", column.contains(card));
  }
}

/**
 * The list of the column under the pointer. Sortable would name the last one that the card passed,
 * even if it was let go beside the board to call the move off.
 * @param {PointerEvent | TouchEvent} release
 */
function listUnder(release) {
  const { clientX, clientY } = "changedTouches" in release ? release.changedTouches[0] : release;
  const column = document.elementFromPoint(clientX, clientY)?.closest(".column");
  return column && !release.type.endsWith("cancel") ? the(".cards", column) : null;
}

/** @param {{ item: HTMLElement, from: HTMLElement, oldIndex: number, originalEvent: PointerEvent }} drag */
async function onEnd({ item: card, from, oldIndex, originalEvent }) {
  document.body.classList.remove("dragging");
  const to = listUnder(originalEvent) ?? from;
  const copy = /** @type {HTMLElement} */ (card.cloneNode(true));
  card.replaceWith(copy);
  if (from !== to && canMove(card, stateOf(to))) {
    for (const named of [copy, ...all("[id]", copy)]) named.removeAttribute("id");
    if (!to.contains(copy)) to.prepend(copy);
    copy.classList.add("arriving");
    card.classList.add("leaving");
  } else copy.remove();
  from.insertBefore(card, from.children[oldIndex] ?? null);
  hold(false);
  if (from === to) return;

  const settled = new AbortController();
  const settle = () => {
    settled.abort();
    copy.remove();
    card.classList.remove("leaving");
  };
  const onShown = () => card.isConnected || settle();
  document.addEventListener("live:shown", onShown, { signal: settled.signal });
  if (await send(card, stateOf(to))) return void setTimeout(settle, PATIENCE_MS);
  settle();
  card.classList.add("refused");
  card.addEventListener("animationend", () => card.classList.remove("refused"), { once: true });
}

/**
 * Whether the daemon accepts the move. If not, a toast gives its reason.
 * @param {HTMLElement} card
 * @param {string} to
 */
async function send(card, to) {
  let isAccepted = false;
  /** @param {string} url @param {RequestInit} request */
  const watched = async (url, request) => {
    const response = await fetch(url, request);
    isAccepted = response.status === 204;
    return response;
  };
  const options = { source: card, target: "#toasts", swap: "beforeend", values: { to }, fetch: watched };
  await htmx.ajax("POST", moveUrl(card), options);
  return isAccepted;
}

/** @param {HTMLElement} card */
function offerMoves(card) {
  the("form", dialog).setAttribute("action", moveUrl(card));
  the(".id", dialog).textContent = card.dataset.task ?? "";
  // One that is not allowed can still be chosen, to hear why.
  for (const choice of all(".choices button")) choice.ariaDisabled = String(!canMove(card, choice.getAttribute("value") ?? ""));
  the(".title", card).focus();
  dialog.showModal();
  all(".choices [aria-disabled=false]")[0]?.focus();
  const title = the(".title", card).id;
  dialog.addEventListener("close", () => document.getElementById(title)?.focus(), { once: true });
}

/** @param {HTMLElement | null} card @param {[number, number]} step */
function walk(card, [across, down]) {
  const columns = all(".cards").map((list) => all(".card[id]", list)).filter((cards) => cards.length > 0);
  const column = columns.findIndex((cards) => card && cards.includes(card));
  const row = card ? columns[column].indexOf(card) + down : 0;
  const cards = columns[card ? column + across : 0];
  if (cards) the(".title", cards[Math.max(0, Math.min(row, cards.length - 1))]).focus();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const [card, step, choices] = [around(event, ".card"), STEPS[event.key], all(".choices button")];
  if (dialog.open) {
    choices[Number(event.key) - 1]?.click();
    if (step) choices.at((choices.indexOf(the(":focus")) + step[1]) % choices.length)?.focus();
  } else if (around(event, "#filter") && event.key === "ArrowDown") walk(null, step);
  else if (around(event, "input, textarea, dialog")) return;
  else if (step) walk(card, step);
  else if (card && event.key === "m") offerMoves(card);
  if (step) event.preventDefault();
}

let typing = 0;

/** @param {Event} event */
function onFilter(event) {
  event.preventDefault();
  /** @type {HTMLInputElement} */
  const { value } = the("#filter input");
  clearTimeout(typing);
  typing = setTimeout(() => view(value ? `/?${new URLSearchParams({ filter: value })}` : "/", "replaceState"), 120);
}

for (const list of all(".cards")) {
  Sortable.create(list, {
    group: "cards",
    // Within a column the order is the scheduler's.
    sort: false,
    filter: ".button",
    preventOnFilter: false,
    // The browser's own dragging would drag the card's link, and does nothing on a touch screen.
    forceFallback: true,
    fallbackOnBody: true,
    fallbackTolerance: 4,
    delay: 250,
    delayOnTouchOnly: true,
    onStart,
    onEnd,
  });
}
document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  const card = around(event, "[data-move]") && around(event, ".card");
  if (!card) return;
  event.preventDefault();
  offerMoves(card);
});
dialog.addEventListener("htmx:before:request", () => dialog.close());
the("#filter").addEventListener("input", onFilter);
the("#filter").addEventListener("submit", onFilter);
the(".board").dataset.ready = "";
