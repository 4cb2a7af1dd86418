// Asks what an export's blurring does to the open interaction. That takes the server a while.

import { askJson, Recent } from "./api.js";
import { kindOf, state, update, watch } from "./state.js";

const notes = new Recent(200);
let asking = false;

/** Stands for all that the answer depends on. */
function keyOf({ sheet, versions }) {
  if (!sheet || kindOf(sheet) === "session") return null;
  const drawn = sheet.views.map(({ blur, stills }) => [blur, stills.map((each) => each?.box)]);
  return JSON.stringify([sheet.id, sheet.marks, drawn, versions.consent]);
}

const unchecked = ({ message }) => ({
  flags: [{ title: "The blurring can’t be checked", advice: message }],
});

watch(["sheet", "elsewhere"], async () => {
  if (asking) return;
  asking = true;
  let known = null;
  for (let key = keyOf(state); key && key !== known; key = keyOf(state)) {
    const { id } = state.sheet;
    const asked = notes.obtain(key, () => askJson(["interactions", id, "blurring"]));
    update({ blurNotes: { id, ...(await asked.catch(unchecked)) } });
    known = key;
  }
  asking = false;
});
