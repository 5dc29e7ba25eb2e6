// What a person does on the board. Each scenario's project is set up in tests/it/web/browser.rs.

import assert from "node:assert/strict";

import { card, carry } from "./driver.js";

/** @typedef {import("./driver.js").Page} Page */
/** @typedef {{ mark: (name: string) => void, loads: () => number, errors: string[] }} Stage */

/** @param {Page} page @param {string} name */
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
/** @param {Page} page @param {string} selector @param {string | RegExp} hasText */
const see = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
/** @param {Page} page @param {string[]} keys */
async function keys(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** As another person would, from elsewhere. @param {Page} page @param {string} method @param {object} params */
async function call(page, method, params) {
  const { origin } = new URL(page.url());
  const data = { jsonrpc: "2.0", id: 1, method, params };
  const reply = await (await page.request.post(`${origin}/rpc`, { data, headers: { origin } })).json();
  assert.equal(reply.error, undefined);
}

/** @param {Page} page @param {Stage} stage */
async function submit(page, { mark, loads }) {
  await page.getByRole("link", { name: "Write the first task" }).click();
  await page.getByLabel("Title").fill("Say <b>hello</b>");
  await page.getByLabel("Description").fill("```sh\nawait go; echo hello > hello.txt\n```");
  await page.getByText("Preview").click();
  await see(page, ".preview pre", "await go");
  await call(page, "daemon.pause", {});
  await see(page, "#banners", "the queue is paused");
  await press(page, "Add to backlog");
  const id = (await page.locator("#column-backlog .card").getAttribute("data-task")) ?? "";
  await see(page, ".toast", `Added ${id}`);
  assert.equal(await card(page, "backlog", id).locator(".title").innerText(), "Say <b>hello</b>");
  await press(page, "Resume");
  await page.locator("#banners .banner").waitFor({ state: "detached" });

  // Let go beside the board, the card stays where it was.
  await carry(card(page, "backlog", id), "done");
  await page.mouse.move(700, 5);
  await page.mouse.up();
  await carry(card(page, "backlog", id), "review");
  await page.mouse.up();
  await see(page, ".toast.failed", /backlog.*review/);
  await card(page, "backlog", id).waitFor();

  await carry(card(page, "backlog", id), "pending");
  await page.mouse.up();
  await card(page, "running", id).getByText(/^\d+s$/).waitFor();
  mark("go");
  await card(page, "done", id).waitFor();
  assert.deepEqual([await page.locator(".card").count(), loads()], [1, 1]);
}

/** @param {Page} page */
async function terminal(page) {
  /** @param {string | RegExp} text */
  const onScreen = (text) => see(page, ".xterm-rows > div", text);
  /** @param {string} line */
  const enter = (line) => page.keyboard.type(`${line}\n`);
  await card(page, "pending", "T01").locator(".title").click();
  await press(page, "Run in a terminal");
  await onScreen("ready>");
  await enter("echo $((6 * 7))-apples; stty size");
  await onScreen("42-apples");

  await page.setViewportSize({ width: 900, height: 500 });
  await page.waitForFunction(() => document.querySelectorAll(".xterm-rows > div").length < 25);
  await enter("echo size $(stty size)");
  await onScreen(`size ${await page.locator(".xterm-rows > div").count()} `);

  await page.reload();
  await onScreen("42-apples");
  await enter("echo žuto > typed.txt; exit");
  await see(page, ".session-bar .pill", "Done");
  await see(page, "#mode", "ended");

  await call(page, "task.run", { id: "T02" });
  await page.getByRole("link", { name: "Task T02" }).click();
  await onScreen("<b>headless</b>");
  assert.doesNotMatch(await page.locator(".xterm-rows").innerText(), /apples/);
  await press(page, "Take over");
  await onScreen("ready>");
  await enter("echo $((6 * 8))-pears");
  await onScreen("48-pears");
}

/** @param {Page} page @param {Stage} stage */
async function decide(page, { loads }) {
  await card(page, "waiting", "T01").getByRole("link", { name: "Answer" }).click();
  await see(page, "#standing", "Which colour?");
  await page.locator("#answer textarea:focus").waitFor();
  await page.keyboard.type("Deep");
  await call(page, "daemon.pause", {});
  await see(page, "#banners", "the queue is paused");
  await call(page, "daemon.resume", {});
  await page.keyboard.type(" blue");
  await keys(page, "Control+Enter");

  await see(page, ".diff .added", "<b>paint</b>");
  await page.locator("#verdict textarea").fill("Half a thought");
  await page.getByRole("link", { name: "Task", exact: true }).click();
  await see(page, "#content", "Do this");
  assert.equal(await page.locator("#verdict textarea").inputValue(), "Half a thought");
  await press(page, "Approve");
  await see(page, "#head .pill", "Done");
  await page.locator("#verdict").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Report" }).click();
  await see(page, "#content", "Verification");
  assert.equal(loads(), 2);

  await call(page, "task.add", { title: "Wait", body: "```sh\nkaosctl ask 'How long?'\n```" });
  await page.goto(new URL("/tasks/T02", page.url()).href);
  await page.locator("#answer textarea").fill("A long answer");
  await call(page, "task.cancel", { id: "T02" });
  await see(page, "#head .pill", "Cancelled");
  await press(page, "Send the answer");
  await see(page, ".toast.failed", "cancelled");
  assert.equal(await page.locator("#answer textarea").inputValue(), "A long answer");
}

/** @param {Page} page @param {Stage} stage */
async function keyboard(page, { mark, errors }) {
  await keys(page, "j", "ArrowDown", "m", "5");
  await see(page, ".toast.failed", /T02.*review/);
  await keys(page, "m", "1");
  await card(page, "backlog", "T02").locator(".title:focus").waitFor();
  await keys(page, "l");
  await card(page, "pending", "T01").locator(".title:focus").waitFor();

  await page.getByLabel("Next page").click();
  await see(page, ".pager", "26–29 of 29");
  await keys(page, "f", "t", "0");
  await see(page, "#column-pending .total", /^8$/);
  await keys(page, "Escape", "g", "l");
  await see(page, ".log", "the board is on port");
  await press(page, "Switch between light and dark");
  await keys(page, "/");
  await page.keyboard.type("task t07\n");
  await see(page, "mark", "Task T07");
  await page.locator("#search input").fill("a project");
  await page.getByRole("link", { name: "README.md" }).click();
  await see(page, "article", "A project.");
  await page.getByRole("link", { name: "Board", exact: true }).click();
  await page.locator("[data-theme=dark] .board[data-ready]").waitFor();
  assert.equal(errors.join(), "");

  mark("stop");
  await page.locator("#offline").waitFor();
  mark("start");
  await see(page, ".card", "Saved meanwhile");
  await page.locator("#offline").waitFor({ state: "hidden" });
  errors.splice(0, Infinity, ...errors.filter((error) => !error.includes("net::ERR_")));
}

/** @param {Page} page @param {Stage} stage */
async function drafts(page, { errors }) {
  const [title, answer] = [page.getByLabel("Title"), page.locator("#answer textarea")];
  await keys(page, "n");
  await title.fill("Only once");
  await page.getByLabel("Description").fill("Two\nlines");
  await keys(page, "Escape");
  await card(page, "waiting", "T01").getByRole("link", { name: "Answer" }).click();
  await answer.fill("Half an answer");
  await page.reload();
  assert.equal(await answer.inputValue(), "Half an answer");

  await page.getByRole("link", { name: "New task" }).click();
  assert.equal(await page.getByLabel("Description").inputValue(), "Two\nlines");
  await page.route("**/new", (route) => route.abort(), { times: 1 });
  await press(page, "Add to backlog");
  await see(page, ".toast.failed", "did not answer");
  errors.splice(0, Infinity, ...errors.filter((error) => !/net::ERR_|Failed to fetch/.test(error)));

  // The second press comes before the reply to the first.
  await page.locator(".task-form [data-usual]").evaluate((/** @type {HTMLElement} */ it) => [it.click(), it.click()]);
  await see(page, ".toast", "Added T02");
  await page.goto(new URL("/new", page.url()).href);
  assert.equal(await title.inputValue(), "");
  await title.fill("From the page");
  await press(page, "Add to backlog");
  await see(page, "#head .id", "T03");
  assert.equal(await page.locator(".task-form [name=title]").inputValue(), "");
}

/** @type {Record<string, (page: Page, stage: Stage) => Promise<void>>} */
export const scenarios = { submit, terminal, decide, keyboard, drafts };
