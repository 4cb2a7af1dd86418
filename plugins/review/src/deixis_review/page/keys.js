// Puts keys and clicks in the queue, and shows which key does what.

import { endNudge, nudge } from "./boxes.js";
import { GROUPS } from "./commands.js";
import { $, html } from "./dom.js";
import { arrived, onSheet, open } from "./navigation.js";
import { inTurn } from "./queue.js";
import { state, update } from "./state.js";

const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const DIRECTIONS = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };

const commands = Object.assign({}, ...Object.values(GROUPS));
const byKey = new Map(
  Object.values(commands).flatMap((command) => command[0].map((key) => [key, command])),
);

function keyName({ key, code, ctrlKey, metaKey, shiftKey }) {
  // On some layouts the digits need Shift, and on others no key gives a Latin letter.
  const byPlace = code.startsWith("Digit") ? !byKey.has(key) : /^Key/.test(code) && key > "\x7f";
  const name = NAMES[key] ?? (byPlace ? code.at(-1) : key.length === 1 ? key.toUpperCase() : key);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && /^[A-Z]$/.test(name) ? "Shift+" : ""}${name}`;
}

async function run([, , act, { anytime, judges } = {}], how) {
  if (judges) await arrived();
  return (anytime || judges ? act : onSheet(act))(how);
}

/** What a key means is decided in its turn, since the keys before it may change that. */
async function press(name, event) {
  if (state.nudging && name in DIRECTIONS) return nudge(DIRECTIONS[name], event);
  await endNudge();
  const leaves = name === "Escape" || (state.nudging && name === "Enter");
  if (leaves || byKey.get(name)[3]?.anytime) update({ nudging: false });
  if (!leaves) await run(byKey.get(name), event);
}

addEventListener("keydown", (event) => {
  if (!event.code || event.altKey || event.isComposing || $("dialog[open]")) return;
  const [name, { target }] = [keyName(event), event];
  const [, , act, { atOnce, repeats } = {}] = byKey.get(name) ?? [];
  if (target.matches("textarea, select, [type=search]")) {
    if (name !== "Enter" && name !== "Escape") return;
    target.blur();
  } else if (target.matches("button, input") && (name === "Enter" || name === "Space")) {
    return;
  } else if (name === "Escape") {
    target.blur();
    update({ tool: null, refusal: null, failed: false });
    inTurn(() => press(name, event));
  } else if (!act) {
    return;
  } else if (!event.repeat || (repeats && !state.waiting)) {
    // A held key doesn't pile up, or it would run on after it is let go.
    if (atOnce) act();
    else inTurn(() => press(name, event));
  }
  event.preventDefault();
});

addEventListener("keyup", ({ key }) => {
  if (key.startsWith("Arrow") && (state.draft || state.waiting)) inTurn(endNudge, { steady: true });
});

/** A click is meant for what was on the screen, wherever earlier input has led since. */
function click(command) {
  const { sheet, view, time_ms } = state;
  inTurn(async () => {
    const { wanted } = state;
    if (command[3]?.anytime || !sheet || wanted === sheet.id) return run(command, {});
    await open(sheet.id);
    update({ view, time_ms });
    await run(command, { stays: true });
    if (state.ids.includes(wanted)) open(wanted);
  });
}

addEventListener("click", (event) => {
  const control = event.target.closest("[data-command], #autoplay, #list");
  // Left with the focus, a clicked control would take Enter and Space from the page.
  if (control && event.detail) control.blur();
  const command = commands[control?.dataset.command];
  if (command?.[3]?.atOnce) command[2]();
  // The second half of a double click would fall on whatever the first one opens.
  else if (command && (event.detail < 2 || command[3]?.anytime || command[3]?.repeats))
    click(command);
});

const keyCap = (key) => html("kbd", {}, key.replace("Shift+", "⇧"));

for (const button of document.querySelectorAll("[data-command]")) {
  const [[key], help] = commands[button.dataset.command];
  button.append(keyCap(key));
  button.title = help;
}

for (const [title, group] of Object.entries(GROUPS)) {
  const lines = Object.values(group).flatMap(([keys, help]) => [
    html("dt", {}, ...keys.map(keyCap)),
    html("dd", {}, help),
  ]);
  $("#keys").append(html("section", {}, html("h3", {}, title), html("dl", {}, ...lines)));
}
