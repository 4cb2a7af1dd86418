// Opens interactions and sessions, and fetches the next ones before they are asked for.

import { askJson } from "./api.js";
import { clamp } from "./dom.js";
import { toast } from "./notices.js";
import { state, update } from "./state.js";
import { forgetOtherSheets, framesAt, sheetOf, soundOf } from "./store.js";

const AHEAD = 3;
let opening = null;

export const upcoming = () => {
  const at = state.ids.indexOf(state.wanted);
  return state.ids.slice(at + 1, at + 1 + AHEAD);
};

export const upcomingSheets = () =>
  Promise.all(upcoming().map((id) => sheetOf(id).catch(() => null)));

async function withPictures(id) {
  const sheet = await sheetOf(id);
  await framesAt(sheet, sheet.opening_ms);
  return sheetOf(id); // an edit may have been saved meanwhile
}

const isDue = () => state.wanted !== (state.sheet?.id ?? null);

/** Of several that are asked for in a row, only the last is loaded. */
async function load() {
  while (isDue()) {
    const { wanted } = state;
    try {
      const sheet = await (wanted && withPictures(wanted));
      if (wanted === state.wanted) show(sheet);
    } catch (error) {
      if (wanted !== state.wanted) continue;
      update({ sheet: null, problem: error.message });
      break;
    }
  }
  opening = null;
  readAhead();
}

export async function readAhead() {
  for (const next of upcoming())
    await withPictures(next)
      .then(soundOf)
      .catch(() => {});
}

/** Resolves when it is shown. One that isn't in the list joins it, after the open one. */
export async function open(id) {
  const { ids, wanted } = state;
  const listed = !id || ids.includes(id) ? ids : ids.toSpliced(ids.indexOf(wanted) + 1, 0, id);
  update({ ids: listed, wanted: id, finished: state.finished && !id });
  if (isDue()) await (opening ??= load());
}

/** Waits for the interaction that was asked for, or for the reason why it can't be shown. */
export async function arrived() {
  while (opening) await opening;
}

/** An act that needs an open interaction. */
export const onSheet =
  (act) =>
  async (...given) => {
    await arrived();
    return state.sheet ? act(...given) : toast("No interaction is open.");
  };

function show(sheet) {
  history.replaceState(null, "", sheet ? `#${encodeURIComponent(sheet.id)}` : location.pathname);
  const names = sheet?.views.map((view) => view.name) ?? [];
  const view = names.includes(state.view) ? state.view : (names[0] ?? state.view);
  const time_ms = sheet?.opening_ms ?? 0;
  update({ sheet, view, time_ms, draft: null, nudging: false, problem: null });
}

/** Applies a filter. `keep` stays in the list and is opened, whether or not it passes. */
export async function relist(filter = state.filter, keep = "", { finished = false } = {}) {
  update({ filter });
  const query = { ...filter, keep };
  const { ids, kept, ...rest } = await askJson(["worklist"], { query }).catch((error) => {
    if (!state.sheet) update({ problem: error.message });
    throw error;
  });
  // Only the first list says which sessions there are, so that no withdrawal goes unnoticed.
  const study = state.study ?? rest.study;
  // The open sheet isn't fetched again, so it is as old as it was.
  const versions = state.sheet ? state.versions : rest.versions;
  forgetOtherSheets();
  update({ ids, ...rest, study, versions, finished, problem: null });
  const id = [kept, state.wanted].find((each) => ids.includes(each));
  if (keep && id !== kept) toast(`This study has no interaction or session ${keep}.`);
  open(id ?? ids[0] ?? null);
}

export function move(by) {
  const { ids, wanted } = state;
  const at = state.finished ? ids.length : ids.indexOf(wanted);
  const id = ids[clamp(at + by, 0, ids.length - 1)];
  if (id === wanted) toast(`This is the ${by > 0 ? "last" : "first"} in the list.`);
  if (id) open(id);
}

/** After the last verdict of a pass come the ones that were skipped, or else the end. */
export async function moveOn() {
  const { wanted, ids, filter, progress } = state;
  const isDone = filter.show === "open" && !progress.open;
  if (wanted !== ids.at(-1) && !isDone) return move(1);
  if (["open", "disagreements"].includes(filter.show))
    return relist(filter, "", { finished: true });
  update({ finished: true });
  open(null);
}
