// The terminal, connected to whichever socket the page's live part names (see web/socket.rs).

import { FitAddon } from "./addon-fit.mjs";
import { Unicode11Addon } from "./addon-unicode11.mjs";
import { the, view } from "./live.js";
import { Terminal } from "./xterm.mjs";

const RETRY_MS = 1000;
/** The daemon takes messages of a megabyte at most. */
const KEYS_A_MESSAGE = 1 << 16;

const terminal = new Terminal({
  allowProposedApi: true,
  fontFamily: 'ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace',
  fontSize: innerWidth < 600 ? 11 : 13,
  lineHeight: 1.15,
  scrollback: 20000,
  theme: {
    background: "#121318", foreground: "#dfe0e8", cursor: "#9ea1ff", selectionBackground: "#5b5ee666",
    red: "#ff8085", green: "#4cc98a", yellow: "#f0b04a", blue: "#73a7ff", magenta: "#c79bff", cyan: "#4fc3d9",
    brightBlack: "#7b7d8c",
  },
});
const fit = new FitAddon();

/** @type {WebSocket | undefined} */
let socket;
/** @type {string | undefined} */
let address;
let mode = "";

/** @param {string} next @param {string | null} error */
function setMode(next, error = null) {
  mode = next;
  the("#mode").textContent = error ?? the("#mode").dataset[mode] ?? "";
  the("#screen").dataset.mode = mode;
  terminal.options.disableStdin = mode !== "terminal";
  terminal.options.cursorInactiveStyle = mode === "terminal" ? "outline" : "none";
}

function sendSize() {
  if (mode === "terminal") socket?.send(JSON.stringify({ rows: terminal.rows, columns: terminal.cols }));
}

/** @param {Uint8Array<ArrayBuffer>} keys */
function sendKeys(keys) {
  for (let at = 0; mode === "terminal" && at < keys.length; at += KEYS_A_MESSAGE) {
    socket?.send(keys.subarray(at, at + KEYS_A_MESSAGE));
  }
}

/** @param {MessageEvent} message */
function receive({ data }) {
  if (typeof data !== "string") return terminal.write(new Uint8Array(data));
  const notice = JSON.parse(data);
  // A reset in the stream itself comes after whatever an earlier socket has left to be drawn.
  if (mode === "connecting") terminal.write("\x1bc\x1b[3J");
  setMode(notice.type, notice.error);
  sendSize();
  // Keys that were meant for a form must not reach an agent.
  if (mode === "terminal" && !document.activeElement?.matches("input, textarea")) terminal.focus();
}

function connect() {
  setMode("connecting");
  const own = new WebSocket(`ws://${location.host}${address}`);
  socket = own;
  own.binaryType = "arraybuffer";
  own.onmessage = (message) => socket === own && receive(message);
  own.onclose = () => {
    if (socket !== own || mode === "end") return;
    setMode("connecting");
    setTimeout(() => socket === own && connect(), RETRY_MS);
  };
}

function follow() {
  const { socket: wanted, page } = the("#session").dataset;
  // The bare address shows the first running task, which should stay when it ends.
  if (page && location.pathname === "/console") view(page, "replaceState");
  if (wanted === address) return;
  socket?.close();
  [socket, address] = [undefined, wanted];
  the("#screen").hidden = !address;
  if (!address) return;
  if (!terminal.element) terminal.open(the("#terminal"));
  fit.fit();
  connect();
}

terminal.loadAddon(fit);
terminal.loadAddon(new Unicode11Addon());
terminal.unicode.activeVersion = "11";
terminal.onData((text) => sendKeys(new TextEncoder().encode(text)));
terminal.onBinary((text) => sendKeys(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
terminal.onResize(sendSize);
terminal.attachCustomKeyEventHandler((event) => {
  const leaves = event.ctrlKey && event.key === "]";
  if (leaves) the("#session [aria-current]").focus();
  const copies = event.ctrlKey && event.key === "c" && terminal.hasSelection();
  // What is not for the agent is left to the browser: Tab in a transcript, copying a selection.
  return mode === "terminal" && !leaves && !copies;
});
new ResizeObserver(() => fit.fit()).observe(the("#terminal"));
document.addEventListener("live:shown", follow);
follow();
