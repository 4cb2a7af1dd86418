// The transcript's field, which saves at each pause in typing.

import { $ } from "./dom.js";
import { save } from "./saving.js";
import { state, update, watch } from "./state.js";

const PAUSE_MS = 500;
const AUTHORS = {
  person: "checked by a person",
  model: "by a model",
  simulator: "by the simulator",
};

const field = $("#transcript");
const tidy = (text) => text.trim().split(/\s+/).join(" ");
let id = null;
let timer;
let joins = false; // One visit to the field is one step to undo.

export function editTranscript() {
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}

function flush() {
  clearTimeout(timer);
  if (!state.typing) return;
  save(id, "transcript", { set: "transcript", value: field.value }, { joins });
  joins = true;
  update({ typing: false });
}

field.addEventListener("input", () => {
  update({ typing: true });
  clearTimeout(timer);
  timer = setTimeout(flush, PAUSE_MS);
});

field.addEventListener("blur", () => {
  flush();
  joins = false;
});

watch(["sheet", "saving"], ({ sheet }) => {
  if (!sheet) return;
  const opened = sheet.id !== id;
  if (opened) flush();
  id = sheet.id;
  const idle = !state.typing && state.saving === 0;
  if (opened || (idle && tidy(field.value) !== tidy(sheet.transcript)))
    field.value = sheet.transcript;
  $("#author").textContent =
    AUTHORS[sheet.edited_by.transcript ?? (sheet.transcript && "model")] ?? "";
});
