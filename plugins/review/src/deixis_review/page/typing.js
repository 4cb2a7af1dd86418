// Does to a text field what an editing key would have done, had the field had the focus.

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

const selectsAll = ({ code, key, ctrlKey, metaKey }) =>
  (ctrlKey || metaKey) && (key === "a" || (code === "KeyA" && key > "\x7f"));

export const isEditingKey = (event) => event.key in SIDES || selectsAll(event);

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
  if (selectsAll(event)) return void field.setSelectionRange(0, value.length);
  const [anchor, caret] = field.selectionDirection === "backward" ? [end, start] : [start, end];
  const to = reach(value, caret, event);
  const between = (one, other) => [Math.min(one, other), Math.max(one, other)];
  if (event.key === "Backspace" || event.key === "Delete") {
    field.setRangeText("", ...(start < end ? [start, end] : between(caret, to)), "end");
  } else if (event.shiftKey) {
    field.setSelectionRange(...between(anchor, to), to < anchor ? "backward" : "forward");
  } else {
    const at = start < end ? ({ ArrowLeft: start, ArrowRight: end }[event.key] ?? to) : to;
    field.setSelectionRange(at, at);
  }
  return field.value !== value;
}
