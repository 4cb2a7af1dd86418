// Edits of an interaction's bounds and canonical moments.

import { frameTime, guide, nearest, snapped } from "./frames.js";
import { toast } from "./notices.js";
import { seek } from "./player.js";
import { save } from "./saving.js";
import { state } from "./state.js";

const here = () => ({ at_ms: frameTime(state.time_ms), view: guide()?.name });
const nearestMoment = () => nearest(state.sheet.moments_ms, state.time_ms);

/** `edge` is "start" or "end". */
export function setBound(edge) {
  const { at_ms, view } = here();
  // A canonical moment lies a little beside its frame, and is to stay inside as well.
  const outer_ms = (edge === "start" ? Math.min : Math.max)(at_ms, snapped(at_ms));
  return save(state.sheet.id, edge, { set: edge, at_ms: outer_ms, view });
}

/** Moves that moment to the frame on the screen; with a null, adds one there. */
export async function setMoment(number = nearestMoment()) {
  const { id } = state.sheet;
  const change = { set: "moment", number, ...here() };
  if ((await save(id, "canonical moment", change)) && state.sheet?.id === id) {
    seek(state.sheet.moments_ms[nearest(state.sheet.moments_ms, change.at_ms)]);
  }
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
