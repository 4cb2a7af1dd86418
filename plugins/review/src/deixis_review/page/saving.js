// Sends edits one at a time, in order, and keeps what undo and redo need.

import { askJson } from "./api.js";
import { question, toast } from "./notices.js";
import { state, update } from "./state.js";
import { adopt, fetchSheet, forgetOtherSheets, sheetOf } from "./store.js";

const done = []; // Each is `{id, what, version, snapshot}`: in that version, go back to this.
const undone = [];
let line = Promise.resolve();
let refusals = 0;

/** What waited behind a refused edit is dropped with it: it was meant for another state. */
function inTurn(task) {
  const refusalsBefore = refusals;
  update({ saving: state.saving + 1 });
  const result = line.then(() => (refusals === refusalsBefore ? task() : null));
  line = result.catch((error) => toast(error.message));
  return line.finally(() => update({ saving: state.saving - 1, undoable: done.length > 0 }));
}

/** Resolves to the step that reverses the request, or to null if it wasn't saved. */
async function send(id, what, method, body) {
  const before = await sheetOf(id);
  try {
    const request = { method, body: { version: before.version, ...body } };
    const { sheet, progress } = await askJson(["interactions", id], request);
    // Withholding also reaches the interactions that overlap this one.
    if ([before.status, sheet.status].includes("withheld")) forgetOtherSheets();
    adopt(sheet);
    update({ progress, failed: false });
    return { id, what, version: sheet.version, snapshot: before.snapshot };
  } catch (error) {
    update({ failed: true });
    const again = await (error.status === 409 ? overrule(id, what, body) : retry(what, error));
    if (again) return send(id, what, method, body);
    refusals += 1;
    update({ failed: false });
    return null;
  }
}

async function overrule(id, what, { change }) {
  const theirs = await fetchSheet(id);
  adopt(theirs);
  if (!change) return toast(`${id} was changed elsewhere since, so this step is left as it is.`);
  const texts = `\n\nTheirs: “${theirs.transcript}”\nYours: “${change.value}”`;
  return question({
    title: "This interaction was changed elsewhere",
    text:
      `Another tab or program changed ${id} after you opened it. The page now shows that ` +
      `version, without your ${what}.${change.set === "transcript" ? texts : ""}`,
    no: "Keep theirs",
    yes: `Save my ${what}`,
  });
}

function retry(what, error) {
  if (error.status === 422) return toast(`Not saved. ${error.message}`);
  const title = `Your ${what} is not saved`;
  return question({ title, text: error.message, no: "Discard it", yes: "Try again" });
}

/** Resolves to whether it was saved. With `joins`, one undo takes it back with the last edit. */
export function save(id, what, change, { joins = false } = {}) {
  return inTurn(async () => {
    const { version } = await sheetOf(id);
    const step = await send(id, what, "PATCH", { change });
    if (!step || step.version === version) return Boolean(step);
    const last = done.at(-1);
    if (joins && last?.version === version) last.version = step.version;
    else done.push(step);
    undone.length = 0;
    return true;
  });
}

const reverse = (from, to) => () =>
  inTurn(async () => {
    const step = from.pop();
    if (!step) return toast(`Nothing to ${from === done ? "undo" : "redo"}.`);
    const { id, what, version, snapshot } = step;
    const back = await send(id, what, "PUT", { version, snapshot });
    if (!back) return null;
    to.push(back);
    toast(`${from === done ? "Undid" : "Redid"} the ${what}.`);
    return id;
  });

/** Each resolves to the id of the interaction that it changed, if any. */
export const undo = reverse(done, undone);
export const redo = reverse(undone, done);

const editing = () => state.saving > 0 || state.typing || state.draft !== null;

addEventListener("beforeunload", (event) => editing() && event.preventDefault());

// Coming back from another tab. An edit that has begun keeps its version, and meets the conflict.
addEventListener("focus", async () => {
  if (editing()) return;
  forgetOtherSheets();
  const shown = state.sheet;
  const sheet = shown && (await fetchSheet(shown.id).catch(() => null));
  if (!sheet || sheet.version === shown.version || state.sheet !== shown || editing()) return;
  adopt(sheet);
  toast("This interaction was changed elsewhere. It is now up to date.");
});
