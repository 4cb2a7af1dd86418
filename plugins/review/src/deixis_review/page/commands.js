// All that the reviewer can do. The keys, the buttons and the help are made from this table.

import { confirm, confirmAll, nextOffer, removeBox, toggleNudging } from "./boxes.js";
import { $ } from "./dom.js";
import { stepped } from "./frames.js";
import { jumpTo, move, moveOn, relist } from "./navigation.js";
import { toast } from "./notices.js";
import { seek, toggleListen, togglePlay } from "./player.js";
import { redo, save, undo } from "./saving.js";
import { state, update } from "./state.js";
import { sheetOf } from "./store.js";
import { goToMoment, removeMoment, setBound, setMoment } from "./timing.js";
import { editTranscript } from "./transcript.js";
import { nextView, toggleZoom } from "./views.js";

let judging = false;

const verdict = (value) => async () => {
  if (judging) return;
  judging = true;
  const { id } = state.sheet;
  const saved = await save(id, "verdict", { set: "status", value });
  judging = false;
  if (!saved || !value) return;
  if (state.wanted === id) moveOn();
  if (value === "accepted" && !(await sheetOf(id)).boxed) toast(`Accepted ${id} without a box.`);
};

const perspective = (value) => () => {
  const change = { set: "perspective", value: value === state.sheet.perspective ? null : value };
  return save(state.sheet.id, "perspective", change);
};

const showing = (step) => async () => {
  const id = await step();
  if (id) jumpTo(id);
};

/** First widens a search to every interaction, and then drops it. */
function showAll() {
  if ($("#show").value === "all") $("#search").value = "";
  $("#show").value = "all";
  relist();
}

const step = (frames) => () => seek(stepped(frames));

// Each is `[keys, help, act, traits]`. Without `anytime` it needs an open interaction, and without
// `repeats` a held key acts once.
const [anytime, repeats] = [true, true];
export const GROUPS = {
  Verdict: {
    accepted: [["Enter"], "Accept, and go on", verdict("accepted")],
    rejected: [["R"], "Reject: of no use", verdict("rejected")],
    withheld: [["W"], "Withhold from release: a bystander is seen or heard", verdict("withheld")],
    reopen: [["0"], "Take the verdict back", verdict(null)],
    undo: [["U", "Ctrl+Z"], "Undo", showing(undo), { anytime }],
    redo: [["Shift+U", "Ctrl+Shift+Z"], "Redo", showing(redo), { anytime }],
  },
  Box: {
    confirm: [["Y"], "Confirm the proposal", confirm],
    confirmAll: [["Shift+Y"], "Confirm in every view", confirmAll],
    nextOffer: [["N"], "Show the next proposal", nextOffer],
    nudge: [["B"], "Make or adjust it with the arrows", toggleNudging],
    removeBox: [["Delete", "Backspace"], "Remove it", removeBox],
  },
  Words: {
    listen: [["L"], "Listen", toggleListen],
    transcript: [["T"], "Edit the transcript; Enter leaves it", editTranscript],
    speaker: [["1"], "The speaker’s perspective", perspective("speaker")],
    robot: [["2"], "The robot’s perspective", perspective("robot")],
    neutral: [["3"], "Neutral", perspective("neutral")],
  },
  Time: {
    play: [["Space"], "Play or pause", togglePlay],
    back: [["←"], "A frame back; with Shift, five", step(-1), { repeats, shifted: step(-5) }],
    forward: [["→"], "A frame on; with Shift, five", step(1), { repeats, shifted: step(5) }],
    start: [["I"], "Start on this frame", () => setBound("start")],
    end: [["O"], "End on this frame", () => setBound("end")],
    goToMoment: [["M"], "Go to the canonical moment", goToMoment],
    moveMoment: [["C"], "Move it to this frame", () => setMoment()],
    addMoment: [["Shift+C"], "Add another here", () => setMoment(null)],
    removeMoment: [["X"], "Remove this one", removeMoment],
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
    search: [["/"], "Search", () => $("#search").select(), { anytime }],
    showAll: [["A"], "Show all", showAll, { anytime }],
    help: [["?"], "These keys", () => $("#help").showModal(), { anytime }],
  },
};
