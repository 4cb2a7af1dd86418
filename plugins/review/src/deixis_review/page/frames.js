// Which frame of a view shows a time. Views are paired by time, never by frame number.

import { clamp } from "./dom.js";
import { state } from "./state.js";

const REACH_MS = 250;
const BLIND_STEP_MS = 100;

/** The position of the time nearest to `time_ms`; -1 if there are none. */
export function nearest(times_ms, time_ms) {
  const after = times_ms.findIndex((each) => each >= time_ms);
  if (after <= 0) return after < 0 ? times_ms.length - 1 : 0;
  return time_ms - times_ms[after - 1] <= times_ms[after] - time_ms ? after - 1 : after;
}

/** The frame's index in its stream, or null if the view shows nothing of that time. */
export function frameAt(sheet, view, time_ms) {
  const moment = sheet.moments_ms.indexOf(time_ms);
  if (moment >= 0) return view.stills[moment]?.index ?? null;
  const at = nearest(view.times_ms, time_ms);
  return Math.abs(view.times_ms[at] - time_ms) <= REACH_MS ? view.indices[at] : null;
}

export const stillOf = (view, index) => view.stills.find((still) => still?.index === index);
export const activeView = () => state.sheet?.views.find((view) => view.name === state.view);

/** The active view, if it has frames for times to go by. */
export const guide = () => (activeView()?.indices.length ? activeView() : null);

/** The time of the active view's frame that is on the screen at `time_ms`. */
export function frameTime(time_ms) {
  const view = guide();
  return view?.times_ms[view.indices.indexOf(frameAt(state.sheet, view, time_ms))] ?? time_ms;
}

/** A canonical frame stands for its moment, so that the other views show theirs too. */
export function snapped(time_ms) {
  const [{ sheet }, view] = [state, guide()];
  const index = view && frameAt(sheet, view, time_ms);
  const moment = index === null ? -1 : view.stills.indexOf(stillOf(view, index));
  return sheet.moments_ms[moment] ?? frameTime(time_ms);
}

export function stepped(frames) {
  const [{ sheet, time_ms }, view] = [state, guide()];
  if (!view) return clamp(time_ms + frames * BLIND_STEP_MS, ...sheet.span_ms);
  const at = nearest(view.times_ms, frameTime(time_ms)) + frames;
  return snapped(view.times_ms[clamp(at, 0, view.times_ms.length - 1)]);
}
