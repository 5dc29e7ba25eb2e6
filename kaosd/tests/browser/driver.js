// Headless Chromium on a board, for the scenarios and for bench/board.js.

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

const PATIENCE_MS = 90_000;

/** @param {string | undefined} executablePath */
export const launch = (executablePath) => chromium.launch({ executablePath, timeout: PATIENCE_MS });

/**
 * A tab with a cache and cookies of its own.
 * @param {import("playwright-core").Browser} browser
 */
export async function newPage(browser) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, colorScheme: "light" });
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}

/** @param {Page} page @param {string} state @param {string} task */
export const card = (page, state, task) => page.locator(`#column-${state} .card[id][data-task="${task}"]`);

/**
 * Carries a card over a column, and does not let go.
 * @param {Locator} dragged
 * @param {string} state
 */
export async function carry(dragged, state) {
  const page = dragged.page();
  await dragged.hover({ position: { x: 20, y: 34 } });
  await page.mouse.down();
  const box = await page.locator(`#column-${state}`).boundingBox();
  if (!box) throw new Error(`the ${state} column is not shown`);
  await page.mouse.move(box.x + box.width / 2, box.y + 300, { steps: 4 });
  await page.locator(`#column-${state} .sortable-ghost`).waitFor({ state: "attached" });
}
