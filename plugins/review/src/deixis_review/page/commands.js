// All that the reviewer can do. The keys, the buttons and the help are made from this table.

import { confirm, confirmAll, nextOffer, removeBox, toggleNudging } from "./boxes.js";
import { nextSpeaker, removeLastRegion, removeRay, toggleTool } from "./cues.js";
import { $ } from "./dom.js";
import { showAll } from "./filters.js";
import { stepped } from "./frames.js";
import { addGesture, otherHand, removeGesture, setPhase } from "./gestures.js";
import { move } from "./navigation.js";
import { seek, toggleListen, togglePlay } from "./player.js";
import { add, merge, split } from "./repairs.js";
import { redo, save, undo } from "./saving.js";
import { takeColumn } from "./settling.js";
import { state, update } from "./state.js";
import { goToMoment, removeMoment, setBound, setMoment } from "./timing.js";
import { editTranscript } from "./transcript.js";
import { verdict } from "./verdicts.js";
import { nextView, toggleZoom } from "./views.js";

const perspective = (value) => () => {
  const change = { set: "perspective", value: value === state.sheet.perspective ? null : value };
  return save(state.sheet.id, "perspective", change);
};

const step =
  (frames) =>
  ({ shiftKey }) =>
    seek(stepped(frames * (shiftKey ? 5 : 1)));

// Each is `[keys, help, act, traits]`. It waits for its turn and for an open interaction, unless
// it is for `anytime`; one that `judges` goes on even if none can be shown. What only directs the
// input that follows acts `atOnce`. Without `repeats`, a held key acts once.
const [anytime, atOnce, judges, repeats] = [true, true, true, true];
export const GROUPS = {
  Verdict: {
    accepted: [["Enter"], "Accept, and go on", verdict("accepted"), { judges }],
    rejected: [["R"], "Reject: of no use", verdict("rejected"), { judges }],
    withheld: [["W"], "Withhold from release", verdict("withheld"), { judges }],
    reopen: [["0"], "Take the verdict back", verdict(null)],
    undo: [["U", "Ctrl+Z"], "Undo", undo, { anytime }],
    redo: [["Shift+U", "Ctrl+Shift+Z"], "Redo", redo, { anytime }],
  },
  Box: {
    confirm: [["Y"], "Confirm the proposal, or an earlier box or ray", confirm],
    confirmAll: [["Shift+Y"], "Confirm in every view", confirmAll],
    nextOffer: [["N"], "Show the next proposal", nextOffer],
    nudge: [["B"], "Make or adjust it with the arrows", toggleNudging],
    removeBox: [["Delete", "Backspace"], "Remove it", removeBox],
  },
  Words: {
    listen: [["L"], "Listen", toggleListen],
    transcript: [
      ["T"],
      "Edit the transcript; Enter keeps, Esc cancels",
      editTranscript,
      { atOnce },
    ],
    speaker: [["1"], "The speaker’s perspective", perspective("speaker")],
    robot: [["2"], "The robot’s perspective", perspective("robot")],
    neutral: [["3"], "Neutral", perspective("neutral")],
  },
  Time: {
    play: [["Space"], "Play or pause", togglePlay],
    back: [["←"], "A frame back; with Shift, five", step(-1), { repeats }],
    forward: [["→"], "A frame on; with Shift, five", step(1), { repeats }],
    start: [["I"], "Start on this frame", () => setBound("start")],
    end: [["O"], "End on this frame", () => setBound("end")],
    goToMoment: [["M"], "Go to the canonical moment", goToMoment],
    moveMoment: [["C"], "Move it to this frame", () => setMoment()],
    addMoment: [["Shift+C"], "Add another here", () => setMoment(null)],
    removeMoment: [["X"], "Remove this one", removeMoment],
  },
  Gesture: {
    onset: [["4"], "The hand leaves its rest on this frame", setPhase(0)],
    holdStart: [["5"], "The hold starts here", setPhase(1)],
    holdEnd: [["6"], "The hold ends here", setPhase(2)],
    gestureEnd: [["7"], "The hand is back at rest here", setPhase(3)],
    otherHand: [["8"], "It is the other hand", otherHand],
    addGesture: [["9"], "Add another, whose hold starts here", () => addGesture()],
    removeGesture: [["Shift+X"], "Remove it; with none left, use those found", removeGesture],
  },
  Annotators: {
    takeFirst: [["Shift+A"], "Settle with the first one’s label", takeColumn(0)],
    takeSecond: [["Shift+B"], "Settle with the second one’s label", takeColumn(1)],
  },
  Segmentation: {
    split: [["S"], "Split before this frame", split],
    mergeNext: [["G"], "Merge with the next in time", merge("next")],
    mergePrevious: [["Shift+G"], "Merge with the one before", merge("previous")],
    add: [
      ["E"],
      "Add one here, or at the next unassigned speech",
      () => add(state.sheet.id, state.time_ms),
    ],
  },
  "Pointing and blurring": {
    ray: [["P"], "Draw the pointing ray: drag towards the object", toggleTool("ray"), { atOnce }],
    removeRay: [["Shift+P"], "Remove the ray; again for the tracker’s", removeRay],
    nextSpeaker: [["Q"], "Make the next person the speaker", nextSpeaker],
    pickSpeaker: [["Shift+Q"], "Click on the speaker", toggleTool("speaker"), { atOnce }],
    blur: [
      ["D"],
      "Drag a region to blur, or click one to remove it",
      toggleTool("blur"),
      { atOnce },
    ],
    removeRegion: [["Shift+D"], "Remove the last region", removeLastRegion],
    preview: [["Shift+H"], "Preview the blurring", () => update({ blurred: !state.blurred })],
  },
  Views: {
    nextView: [["V"], "Make the next view active", nextView],
    solo: [["F"], "Show the active view alone", () => update({ solo: !state.solo })],
    zoom: [["Z"], "Zoom to the box, or out", toggleZoom],
    overlays: [["H"], "Hide or show what is drawn", () => update({ overlays: !state.overlays })],
  },
  List: {
    next: [["↓", "J"], "Next", () => move(1), { anytime, repeats }],
    previous: [["↑", "K"], "Previous", () => move(-1), { anytime, repeats }],
    pageDown: [["PageDown"], "Ten on", () => move(10), { anytime, repeats }],
    pageUp: [["PageUp"], "Ten back", () => move(-10), { anytime, repeats }],
    first: [["Home"], "First", () => move(-Infinity), { anytime }],
    last: [["End"], "Last", () => move(Infinity), { anytime }],
    search: [["/"], "Search", () => $("#search").select(), { atOnce }],
    showAll: [["A"], "Show all", showAll, { anytime }],
    help: [["?"], "These keys", () => $("#help").showModal(), { atOnce }],
  },
};
