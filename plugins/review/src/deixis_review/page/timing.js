// Edits of an interaction's bounds and canonical moments.

import { frameTime, guide, nearest, snapped } from "./frames.js";
import { toast } from "./notices.js";
import { seek } from "./player.js";
import { save } from "./saving.js";
import { state } from "./state.js";

const here = () => ({ at_ms: frameTime(state.time_ms), view: guide()?.name });
const nearestMoment = () => nearest(state.sheet.moments_ms, state.time_ms);

/** Where a "start" or an "end" on the frame that is shown lies. */
export function edgeHere(edge) {
  const { at_ms, view } = here();
  // A canonical moment lies a little beside its frame, and is to stay inside as well.
  return { at_ms: (edge === "start" ? Math.min : Math.max)(at_ms, snapped(at_ms)), view };
}

/** Each of these two gives what a grip on the frame that is shown asks to have saved. */
export const boundHere = (edge) => [state.sheet.id, edge, { set: edge, ...edgeHere(edge) }];
export const momentHere = (number) => [
  state.sheet.id,
  "canonical moment",
  { set: "moment", number, ...here() },
];

export const setBound = (edge) => save(...boundHere(edge));

/** Moves that moment to the frame on the screen; with a null, adds one there. */
export const setMoment = (number = nearestMoment()) => saveMoment(...momentHere(number));

export async function saveMoment(id, what, change) {
  const sheet = await save(id, what, change);
  if (sheet && state.sheet === sheet)
    seek(sheet.moments_ms[nearest(sheet.moments_ms, change.at_ms)]);
}

export function removeMoment() {
  const number = state.sheet.moments_ms.indexOf(state.time_ms);
  if (number < 0) return toast("Go to the canonical moment first, with M.");
  return save(state.sheet.id, "canonical moment", { set: "moment", number });
}

/** Back to the nearest moment, and from there to the next. */
export function goToMoment() {
  const { moments_ms } = state.sheet;
  if (!moments_ms.length) return toast("There is no canonical moment. C puts it on this frame.");
  const number = nearestMoment();
  seek(moments_ms[(number + (moments_ms[number] === state.time_ms)) % moments_ms.length]);
}
