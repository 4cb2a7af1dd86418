// Sends edits, and keeps what undo and redo need. All of it is called from the queue.

import { askJson } from "./api.js";
import { overrules } from "./conflicts.js";
import { open, upcomingSheets } from "./navigation.js";
import { question, toast } from "./notices.js";
import { currentTurn } from "./queue.js";
import { state, update } from "./state.js";
import { adopt, fetchSheet, forgetOtherSheets, sheetOf } from "./store.js";

const READING_MS = 2000;
const done = []; // Each is `{id, what, reversals}`: the server takes it back, given those in turn.
const undone = [];

/** All by which an interaction bears on its neighbours' sheets. */
const reach = ({ start_ms, end_ms, status }) =>
  `${[start_ms, end_ms, status === "accepted" ? null : status]}`;

function take({ sheet, progress, added, removed, versions: [from, to] }, before) {
  if (state.versions.labels === from) update({ versions: { ...state.versions, labels: to } });
  const ids = state.ids.filter((id) => !removed.includes(id) && !added.includes(id));
  const after = Math.max(ids.indexOf(sheet.id), ids.indexOf(state.wanted));
  const at = after < 0 ? state.ids.indexOf(state.wanted) : after + 1;
  const regrouped = added.length > 0 || removed.length > 0;
  if (regrouped) update({ ids: ids.toSpliced(Math.max(at, 0), 0, ...added) });
  const reaches = regrouped || !before || reach(before) !== reach(sheet);
  if (reaches) forgetOtherSheets(sheet);
  adopt(sheet);
  if (reaches) upcomingSheets();
  const wasRead = currentTurn().given_ms > state.refusal?.shown_ms + READING_MS;
  update({ progress, failed: false, refusal: wasRead ? null : state.refusal });
}

const finish = () =>
  update({ saving: false, undoable: done.length > 0, redoable: undone.length > 0 });

function refuse(text) {
  update({ failed: true, refusal: { text, shown_ms: performance.now() } });
}

/** Resolves to the server's answer, or to null once the reviewer knows that it isn't saved. */
async function send(id, what, change) {
  const before = await sheetOf(id);
  try {
    const body = { version: before.version, change };
    const answer = await askJson(["interactions", id], { method: "PATCH", body });
    take(answer, before);
    return answer;
  } catch (error) {
    if (error.status === 409) {
      adopt(await fetchSheet(id));
      update({ failed: true });
      const again = await overrules(await sheetOf(id), what, change);
      update({ failed: false });
      // Withheld time that the other version brought is freed only after its own question.
      return again ? send(id, what, change.frees ? { ...change, frees: false } : change) : null;
    }
    if (error.status < 500) throw error;
    update({ failed: true });
    const title = `Your ${what} is not saved`;
    if (await question({ title, text: error.message, no: "Discard it", yes: "Try again" }))
      return send(id, what, change);
    throw error;
  }
}

/** Resolves to the sheet to show now, or to null if the change wasn't saved. With `joins`, one
 * undo takes it back together with the last edit, if that was of the same thing. */
export async function save(id, what, change, { joins = false } = {}) {
  update({ saving: true, failed: false });
  const answer = await send(id, what, change).catch((error) =>
    refuse(`Your ${what} is not saved (${id}). ${error.message}`),
  );
  if (answer?.reversal) {
    const last = done.at(-1);
    if (joins && last?.id === id && last.what === what) last.reversals.unshift(answer.reversal);
    else done.push({ id, what, reversals: [answer.reversal] });
    undone.length = 0;
  }
  finish();
  return answer?.sheet ?? null;
}

const reverse = (from, to, verb, did) => async () => {
  const step = from.pop();
  if (!step) return toast(`Nothing to ${verb}.`);
  const back = { ...step, reversals: [] };
  let shown;
  update({ saving: true, failed: false });
  try {
    for (const reversal of step.reversals) {
      const answer = await askJson(["undo"], { method: "POST", body: { reversal } });
      take(answer);
      back.reversals.unshift(answer.reversal);
      shown = answer.sheet.id;
    }
    toast(`${did} the ${step.what}.`);
  } catch (error) {
    refuse(`Couldn’t ${verb} the ${step.what}. ${error.message}`);
    if (error.status >= 500)
      from.push({ ...step, reversals: step.reversals.slice(back.reversals.length) });
  }
  if (back.reversals.length) to.push(back);
  finish();
  if (shown) await open(shown);
};

export const undo = reverse(done, undone, "undo", "Undid");
export const redo = reverse(undone, done, "redo", "Redid");

/** The step that an undo would take back. */
export const lastStep = () => done.at(-1);

/** As an undo that can't be redone. */
export const cancelLastStep = reverse(done, [], "cancel", "Cancelled");
