// Sheets, frames and sound, fetched once. Nothing is kept outside this tab's memory.

import { ask, askJson, Recent } from "./api.js";
import { state, update } from "./state.js";

const sheets = new Recent(200);
const frames = new Recent(400);
const sounds = new Recent(8);

export const fetchSheet = (id) => askJson(["interactions", id]);
export const sheetOf = (id) => sheets.obtain(id, () => fetchSheet(id));

/** Takes a newer sheet, and shows it if it is the open one. */
export function adopt(sheet) {
  sheets.set(sheet.id, Promise.resolve(sheet));
  update({ saved: sheet, sheet: state.sheet?.id === sheet.id ? sheet : state.sheet });
}

export function forgetOtherSheets() {
  for (const id of sheets.keys()) if (id !== state.sheet?.id) sheets.delete(id);
}

/** `{blob, cues}` of a frame. */
export const frameOf = (session, view, index) =>
  frames.obtain(`${session}/${view}/${index}`, async () => {
    const response = await ask(["sessions", session, "frames", view, index]);
    return { blob: await response.blob(), cues: JSON.parse(response.headers.get("X-Cues")) };
  });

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
