// The lane under the timeline: each pointing gesture's onset, hold and end, and their correction.

import { $, drag, html } from "./dom.js";
import { frameTime } from "./frames.js";
import { toast } from "./notices.js";
import { seek } from "./player.js";
import { inTurn } from "./queue.js";
import { save } from "./saving.js";
import { state, watch } from "./state.js";
import { place, scrub } from "./timeline.js";

const PHASES = ["onset", "start of the hold", "end of the hold", "end"];
const STRETCHES = ["rise", "hold", "fall"];
const SLIP = 3;

const lane = $("#gestures");
const known = ({ times_ms }) => times_ms.filter((each) => each !== null);

/** The number of the gesture at the present time, or of the nearest one; -1 if there is none. */
function current() {
  const { sheet, time_ms } = state;
  const distances = sheet.gestures.map((gesture) => {
    const times_ms = known(gesture);
    return Math.max(times_ms[0] - time_ms, time_ms - times_ms.at(-1), 0);
  });
  return distances.indexOf(Math.min(...distances));
}

/** The other phases give way, so that they stay in order. */
function withPhase({ hand, times_ms }, phase, at_ms) {
  const moved = times_ms.map((each, other) => {
    if (other === phase) return at_ms;
    return each === null ? null : (other < phase ? Math.min : Math.max)(each, at_ms);
  });
  return { hand, times_ms: moved };
}

const saveGestures = (value, id = state.sheet.id) =>
  save(id, "gesture", { set: "gestures", value });

export function addGesture(phase = 1) {
  const blank = { hand: null, times_ms: [null, null, null, null] };
  return saveGestures([...state.sheet.gestures, withPhase(blank, phase, frameTime(state.time_ms))]);
}

/** An act on the current gesture, which gives what takes its place. */
const replacing = (act) => () => {
  const [{ gestures }, number] = [state.sheet, current()];
  if (number < 0) return toast("There is no gesture. Step to its hold and press 5.");
  return saveGestures(gestures.toSpliced(number, 1, ...act(gestures[number])));
};

export const setPhase = (phase) => () =>
  current() < 0
    ? addGesture(phase)
    : replacing((gesture) => [withPhase(gesture, phase, frameTime(state.time_ms))])();

export const otherHand = replacing((gesture) => [
  { ...gesture, hand: gesture.hand === "right" ? "left" : "right" },
]);

/** With none left to remove, it brings back those that were found. */
export const removeGesture = () =>
  !state.sheet.gestures.length && state.sheet.edited_by.gestures
    ? saveGestures(null)
    : replacing(() => [])();

function shapes({ hand, times_ms }, number) {
  const stretches = STRETCHES.flatMap((name, at) => {
    const [from_ms, to_ms] = times_ms.slice(at, at + 2);
    if (from_ms === null || to_ms === null) return [];
    const text = name === "hold" && hand ? `${hand} hand` : "";
    return [place(html("span", { class: name }, text), from_ms, to_ms)];
  });
  const grips = times_ms.flatMap((at_ms, phase) => {
    const title = `The ${PHASES[phase]}. Drag to move it.`;
    const grip = html("i", { "data-gesture": number, "data-phase": phase, title });
    return at_ms === null ? [] : [place(grip, at_ms)];
  });
  return [...stretches, ...grips];
}

function draw(gestures = state.sheet?.gestures) {
  if (!gestures) return;
  const isCorrected = Boolean(state.sheet.edited_by.gestures);
  const none = isCorrected ? "No gesture" : "No gesture was found";
  lane.replaceChildren(...(gestures.length ? gestures.flatMap(shapes) : [html("small", {}, none)]));
  $("#gesture-title").textContent = isCorrected ? "Gesture, corrected" : "Gesture";
}

lane.addEventListener("pointerdown", (down) => {
  const { sheet } = state;
  if (down.button !== 0 || !sheet) return;
  const [number, phase] = [down.target.dataset.gesture, down.target.dataset.phase].map(Number);
  const gesture = sheet.gestures[number];
  let dragged = null;
  const move = (event) => {
    if (state.sheet?.id !== sheet.id) return;
    if (!dragged && Math.abs(event.clientX - down.clientX) <= SLIP) return;
    scrub(event);
    if (!gesture) return;
    dragged = sheet.gestures.with(number, withPhase(gesture, phase, frameTime(state.time_ms)));
    draw(dragged);
  };
  if (gesture) seek(gesture.times_ms[phase]);
  else scrub(down);
  drag(lane, down, move, (released) => {
    if (!released || !dragged) return draw();
    inTurn(() => saveGestures(dragged, sheet.id).then(() => draw()), { steady: true });
  });
});

watch(["sheet"], () => draw());
