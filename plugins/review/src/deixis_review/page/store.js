// Sheets, frames and sound, fetched once. Nothing is kept outside this tab's memory.

import { ask, askJson, Recent } from "./api.js";
import { frameAt } from "./frames.js";
import { state, update } from "./state.js";

const sheets = new Recent(200);
const outlines = new Recent(200);
const frames = new Recent(400);
const sounds = new Recent(8);

export const fetchSheet = (id) => askJson(["interactions", id]);
export const sheetOf = (id) => sheets.obtain(id, () => fetchSheet(id));

/** Takes a newer sheet, and shows it if it is the open one. */
export function adopt(sheet) {
  sheets.set(sheet.id, Promise.resolve(sheet));
  outlines.set(sheet.session, sheet.interactions);
  if (state.sheet?.id !== sheet.id) return update({ saved: sheet });
  const { start_ms, end_ms, opening_ms } = sheet;
  const hasMoved = start_ms !== state.sheet.start_ms || end_ms !== state.sheet.end_ms;
  const isLeftOut = hasMoved && (state.time_ms < start_ms || state.time_ms > end_ms);
  update({ saved: sheet, sheet, time_ms: isLeftOut ? opening_ms : state.time_ms });
}

/** The interactions of a sheet's session, with what was saved since that sheet was fetched. */
export const outlinesOf = (sheet) => outlines.get(sheet.session) ?? sheet.interactions;

/** All but the open one; given a sheet, all others of its session. */
export function forgetOtherSheets(near) {
  const ids = near
    ? [near.session, ...[...outlinesOf(near), ...near.interactions].map(({ id }) => id)]
    : [...sheets.keys()];
  for (const id of ids) if (id !== (near ?? state.sheet)?.id) sheets.delete(id);
  if (!near) outlines.clear();
}

/** Stands for all but the frame's index that its picture and its cues depend on. */
export function lookOf({ id, marks, views }, view) {
  const { blur } = views.find(({ name }) => name === view);
  return JSON.stringify([id, view, marks, state.blurred && [blur, state.versions.consent]]);
}

/** `{blob, cues}` of a frame. */
export const frameOf = (sheet, view, index) =>
  frames.obtain(`${lookOf(sheet, view)}/${index}`, async () => {
    const query = state.blurred ? { blurred: "" } : {};
    const response = await ask(["interactions", sheet.id, "frames", view, index], { query });
    return { blob: await response.blob(), cues: JSON.parse(response.headers.get("X-Cues")) };
  });

/** Resolves when each view's frame of that time is fetched, or has failed. */
export const framesAt = (sheet, time_ms) =>
  Promise.allSettled(
    sheet.views.map((view) => {
      const index = frameAt(sheet, view, time_ms);
      return index === null ? null : frameOf(sheet, view.name, index);
    }),
  );

/** `{buffer, peak, start_ms}` of a sheet's span, or null if the session has no sound. */
export const soundOf = ({ session, span_ms: [start_ms, end_ms] }) =>
  sounds.obtain(`${session}/${start_ms}/${end_ms}`, async () => {
    const response = await ask(["sessions", session, "sound"], { query: { start_ms, end_ms } });
    if (response.status === 204) return null;
    const decoder = new OfflineAudioContext(1, 1, 24000);
    const buffer = await decoder.decodeAudioData(await response.arrayBuffer());
    let peak = 0;
    for (const sample of buffer.getChannelData(0)) peak = Math.max(peak, Math.abs(sample));
    return { buffer, peak, start_ms };
  });
