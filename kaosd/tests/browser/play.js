// node play.js SCENARIO URL MARKS: plays one scenario, for tests/it/web/browser.rs.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { launch, newPage } from "./driver.js";
import { scenarios } from "./scenarios.js";

const [name, url, marks] = process.argv.slice(2);
const browser = await launch(process.env.CHROMIUM);
const page = await newPage(browser);
/** @type {string[]} */
const errors = [];
let loads = 0;
page.on("console", (message) => ["error", "warning"].includes(message.type()) && errors.push(message.text()));
page.on("pageerror", (error) => errors.push(error.message));
page.on("request", (request) => request.url().startsWith(new URL(url).origin) || errors.push(request.url()));
page.on("load", () => (loads += 1));

try {
  await page.goto(url);
  await scenarios[name](page, { mark: (mark) => writeFileSync(join(marks, mark), ""), loads: () => loads, errors });
  assert.deepEqual(errors, []);
} catch (failure) {
  console.error(page.url(), errors, await page.locator("body").innerText());
  throw failure;
} finally {
  await browser.close();
}
