// node timing.js URL: prints times in milliseconds as a line of JSON, for bench/board.py, and keeps
// the board open until its input ends. Every time is taken inside the page.

import { once } from "node:events";

import { card, carry, launch, newPage } from "./driver.js";

/** @typedef {import("./driver.js").Page} Page */

const ROUNDS = 15;
const url = process.argv[2];

/** In the page: notes when the board can first be used, and when each drop has had its effect. */
function watch() {
  /** After the next frame has been drawn. @param {string} name */
  const note = (name) => requestAnimationFrame(() => setTimeout(() => performance.mark(name)));
  const whenReady = new MutationObserver(() => note("usable"));
  whenReady.observe(document, { subtree: true, attributeFilter: ["data-ready"] });
  /** @param {Event} event */
  const onDrop = (event) => {
    performance.clearMarks();
    performance.mark("dropped", { startTime: event.timeStamp });
    const ghost = document.querySelector(".sortable-ghost");
    const [id, column] = [ghost?.id ?? "", ghost?.closest(".column")?.id];
    const onShown = () => {
      if (!document.querySelector(`#${column} #${id}`)) return;
      document.removeEventListener("live:shown", onShown);
      note("moved");
    };
    // Later than the page's own handler, which first puts the card back.
    queueMicrotask(() => document.addEventListener("live:shown", onShown));
  };
  addEventListener("pointerup", onDrop, { capture: true });
}

/** @param {Page} page @param {string} name */
async function timeOf(page, name) {
  const noted = (/** @type {string} */ name) => performance.getEntriesByName(name)[0]?.startTime;
  return Number(await (await page.waitForFunction(noted, name, { polling: 250 })).jsonValue());
}

/** From the start of the navigation. @param {Page} page @param {string} address */
async function load(page, address) {
  await page.goto(address);
  return timeOf(page, "usable");
}

/** @param {Page} page @param {string} from @param {string} to */
async function move(page, from, to) {
  await carry(card(page, from, "T4"), to);
  // A hand rests before it lets go.
  await page.waitForTimeout(200);
  await page.mouse.up();
  return (await timeOf(page, "moved")) - (await timeOf(page, "dropped"));
}

const browser = await launch(process.env.CHROMIUM);
/** @type {Record<string, number[]>} */
const times = { first: [], again: [], move: [] };
/** @type {Page | undefined} */
let page;
for (let round = 0; round < ROUNDS; round++) {
  await page?.close();
  page = await newPage(browser);
  await page.addInitScript(watch);
  // The browser's own start-up is not the board's.
  await page.waitForTimeout(500);
  times.first.push(await load(page, url));
  times.again.push(await load(page, new URL(url).origin));
  times.move.push(await move(page, "pending", "backlog"), await move(page, "backlog", "pending"));
}
console.log(JSON.stringify(times));
await once(process.stdin.resume(), "end");
await browser.close();
