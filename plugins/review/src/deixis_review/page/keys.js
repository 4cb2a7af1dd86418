// Runs commands from keys and buttons, and shows which key does what.

import { nudge } from "./boxes.js";
import { GROUPS } from "./commands.js";
import { $, html } from "./dom.js";
import { settled, state, update } from "./state.js";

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

function run([, , act, { anytime, repeats, shifted } = {}], { repeat, shiftKey }) {
  if ((anytime || settled()) && (repeats || !repeat)) (shiftKey && shifted ? shifted : act)();
}

addEventListener("keydown", (event) => {
  if (!event.code || event.altKey || event.isComposing || $("dialog[open]")) return;
  const [name, { target }] = [keyName(event), event];
  if (target.matches("textarea, select, [type=search]")) {
    if (name !== "Enter" && name !== "Escape") return;
    target.blur();
  } else if (target.matches("button, input") && (name === "Enter" || name === "Space")) {
    return;
  } else if (state.nudging && name in DIRECTIONS) {
    nudge(DIRECTIONS[name], { resize: event.shiftKey, held: event.repeat });
  } else if (name === "Escape" || (state.nudging && name === "Enter")) {
    update({ nudging: false });
    target.blur();
  } else if (byKey.has(name)) {
    run(byKey.get(name), event);
  } else {
    return;
  }
  event.preventDefault();
});

addEventListener("click", (event) => {
  const control = event.target.closest("[data-command], #autoplay, #list");
  // Left with the focus, a clicked control would take Enter and Space from the page.
  if (control && event.detail) control.blur();
  if (control?.dataset.command) run(commands[control.dataset.command], {});
});

const keyCap = (key) => html("kbd", {}, key);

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
