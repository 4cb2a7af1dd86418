// Does to a text field what an editing key would have done, had the field had the focus, and
// keeps the field's steps to undo.

const SIDES = {
  Backspace: -1,
  Delete: 1,
  ArrowLeft: -1,
  ArrowRight: 1,
  Home: -Infinity,
  End: Infinity,
  ArrowUp: -Infinity,
  ArrowDown: Infinity,
};

/** The letter of Ctrl + A, C, V, X, Y or Z, on any layout. */
export function shortcut({ code, key, ctrlKey, metaKey, altKey }) {
  const letter = key > "\x7f" && /^Key/.test(code) ? code.at(-1) : key;
  return (ctrlKey || metaKey) && !altKey && /^[acvxyz]$/i.test(letter)
    ? letter.toLowerCase()
    : null;
}

let copied = null; // What a cut or a copy that was typed ahead took.
let copies = 0; // How many of those have not reached the clipboard yet.

/** Whether the key must wait for its turn. Any other puts text in the field that has the focus. */
export function isEditingKey(event) {
  const letter = shortcut(event);
  if (letter === "c" || letter === "x") copies += 1;
  return event.key in SIDES || (letter === "v" ? copies > 0 : letter !== null);
}

// A browser forgets its own steps to undo when a script changes the text, so they are kept here.
let [past, future, lastKind] = [[], [], null];

const snapshot = ({ value, selectionStart, selectionEnd }) => [value, selectionStart, selectionEnd];

export function forgetSteps() {
  [past, future, lastKind] = [[], [], null];
}

/** Call it before a change. A run of typing, or of deleting, is one step to undo. */
export function noteStep(field, kind) {
  const continues = kind === lastKind && field.selectionStart === field.selectionEnd;
  if (!continues) past.push(snapshot(field));
  [future, lastKind] = [[], kind];
}

function restore(field, from, to) {
  if (!from.length) return;
  to.push(snapshot(field));
  const [value, ...selection] = from.pop();
  field.value = value;
  field.setSelectionRange(...selection);
  lastKind = null;
}

export function insert(field, text, kind) {
  noteStep(field, kind);
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
}

function copy(field, cuts) {
  const text = field.value.slice(field.selectionStart, field.selectionEnd);
  if (!text) return void (copies -= 1);
  copied = text;
  // If the browser refuses, pasting goes on from `copied`.
  navigator.clipboard.writeText(text).then(
    () => (copies -= 1),
    () => {},
  );
  if (cuts) insert(field, "", "deleteByCut");
}

function replayShortcut(field, letter, { shiftKey }) {
  if (letter === "a") field.setSelectionRange(0, field.value.length);
  else if (letter === "c" || letter === "x") copy(field, letter === "x");
  else if (letter === "v") insert(field, copied ?? "", "insertFromPaste");
  else if (letter === "z" && !shiftKey) restore(field, past, future);
  else restore(field, future, past);
}

/** Where the caret gets to: a letter, a word or all the way to one side. */
function reach(text, caret, { key, ctrlKey, altKey, metaKey }) {
  const [side, byWord] = [SIDES[key], ctrlKey || altKey];
  if (metaKey || !Number.isFinite(side)) return side < 0 ? 0 : text.length;
  if (side > 0) return caret + text.slice(caret).match(byWord ? /^\s*\S*/u : /^.?/su)[0].length;
  return caret - text.slice(0, caret).match(byWord ? /\S*\s*$/u : /.?$/su)[0].length;
}

/** Returns whether the text has changed. */
export function replayKey(field, event) {
  const { value, selectionStart: start, selectionEnd: end } = field;
  const [anchor, caret] = field.selectionDirection === "backward" ? [end, start] : [start, end];
  const to = reach(value, caret, event);
  const between = (one, other) => [Math.min(one, other), Math.max(one, other)];
  if (shortcut(event)) {
    replayShortcut(field, shortcut(event), event);
  } else if (event.key === "Backspace" || event.key === "Delete") {
    noteStep(field, "deleteContent");
    field.setRangeText("", ...(start < end ? [start, end] : between(caret, to)), "end");
  } else if (event.shiftKey) {
    field.setSelectionRange(...between(anchor, to), to < anchor ? "backward" : "forward");
  } else {
    const at = start < end ? ({ ArrowLeft: start, ArrowRight: end }[event.key] ?? to) : to;
    field.setSelectionRange(at, at);
  }
  return field.value !== value;
}
