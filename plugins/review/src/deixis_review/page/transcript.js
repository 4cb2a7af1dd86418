// The transcript's field, which saves at each pause in typing.
//
// While the field still holds words that are about to be replaced, an unseen field takes the
// typing instead, and each stroke is replayed in its turn.

import { $ } from "./dom.js";
import { onSheet } from "./navigation.js";
import { inTurn, steady } from "./queue.js";
import { cancelLastStep, lastStep, save } from "./saving.js";
import { state, update, watch } from "./state.js";
import { forgetSteps, insert, isEditingKey, noteStep, replayKey, shortcut } from "./typing.js";

const PAUSE_MS = 500;
const AUTHORS = {
  person: "corrected by a person",
  confirmed: "by a model, confirmed by a person",
  model: "by a model",
  simulator: "by the simulator",
};

const [field, ahead] = [$("#transcript"), $("#ahead")];
const tidy = (text) => text.trim().split(/\s+/).join(" ");
const caretToEnd = () => field.setSelectionRange(field.value.length, field.value.length);
let id = null; // Whose words the field holds.
let timer;
let step = null; // One visit to the field is one step to undo: this, once it has saved something.

export function editTranscript() {
  if (!steady()) return typeAhead();
  field.focus();
  caretToEnd();
}

function typeAhead() {
  ahead.focus();
  inTurn(onSheet(caretToEnd));
}

async function saveText(of, value) {
  const before = lastStep();
  await save(of, "transcript", { set: "transcript", value }, { joins: before === step });
  if (lastStep() !== before) step = lastStep();
}

/** Brings back the words from before this visit to the field, even if some were saved. */
async function cancel() {
  clearTimeout(timer);
  update({ typing: false });
  if (step && step === lastStep()) await cancelLastStep();
  field.value = state.sheet?.transcript ?? "";
}

function endVisit() {
  step = null;
  forgetSteps();
}

async function flush() {
  if (!state.typing) return;
  const saved = saveText(id, field.value);
  update({ typing: false });
  await saved;
}

function changed() {
  update({ typing: true });
  clearTimeout(timer);
  timer = setTimeout(() => inTurn(flush, { steady: true }), PAUSE_MS);
}

function leave({ relatedTarget }) {
  if (relatedTarget === field || relatedTarget === ahead) return;
  inTurn(() => flush().then(endVisit), { steady: true });
}

function takeText({ isComposing }) {
  const text = ahead.value;
  if (isComposing || !text) return;
  ahead.value = "";
  const replay = () => {
    insert(field, text, "insertText");
    changed();
  };
  inTurn(onSheet(replay));
}

for (const each of [field, ahead]) {
  each.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing) inTurn(cancel);
  });
}
field.addEventListener("beforeinput", ({ inputType }) => noteStep(field, inputType));
field.addEventListener("keydown", (event) => {
  if (!["y", "z"].includes(shortcut(event))) return;
  event.preventDefault();
  if (replayKey(field, event)) changed();
});
field.addEventListener("input", changed);
field.addEventListener("focus", () => steady() || typeAhead());
field.addEventListener("blur", leave);
ahead.addEventListener("blur", leave);
ahead.addEventListener("input", takeText);
ahead.addEventListener("compositionend", takeText);
ahead.addEventListener("keydown", (event) => {
  if (event.isComposing || !isEditingKey(event)) return;
  event.preventDefault();
  inTurn(onSheet(() => replayKey(field, event) && changed()));
});

// The words are to be saved before whatever the press does.
addEventListener(
  "pointerdown",
  ({ target }) => target !== field && [field, ahead].forEach((each) => each.blur()),
  { capture: true },
);

watch(["waiting"], () => {
  if (document.activeElement === ahead && !ahead.value && steady()) field.focus();
});

watch(["sheet", "saving"], ({ sheet, typing, saving }) => {
  if (!sheet) return;
  const [earlier, value] = [id, field.value];
  id = sheet.id;
  if (id !== earlier || (!typing && !saving && tidy(value) !== tidy(sheet.transcript)))
    field.value = sheet.transcript;
  if (id !== earlier && typing) {
    update({ typing: false });
    inTurn(() => saveText(earlier, value), { steady: true });
  }
  $("#author").textContent = sheet.transcript ? AUTHORS[sheet.transcript_origin] : "";
});
