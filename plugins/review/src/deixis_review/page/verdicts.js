// Accepting, rejecting and withholding, and what an accepted interaction still lacks.

import { moveOn } from "./navigation.js";
import { question, toast } from "./notices.js";
import { currentTurn } from "./queue.js";
import { save } from "./saving.js";
import { state, update } from "./state.js";

const given = new Map(); // By id, the verdict that was given in this tab, and on which span.
const stamp = ({ status, start_ms, end_ms }) => `${status}/${start_ms}/${end_ms}`;

/** Whether all of it was on the screen when the key or the button was pressed. */
function wasShown(sheet) {
  const { seen } = currentTurn();
  return seen?.id === sheet.id && seen.start_ms <= sheet.start_ms && seen.end_ms >= sheet.end_ms;
}

/** One key frees no withheld time and overturns no rejection, unless it corrects its own. */
function mayReplace(sheet, value) {
  if (given.get(sheet.id) === stamp(sheet)) return true;
  if (sheet.status === "withheld" && value !== "withheld") {
    return question({
      title: "This interaction is withheld",
      text:
        `${sheet.id} or a part of it was withheld, so that it never leaves the study. ` +
        "Another verdict frees all of its time.",
      no: "Keep it withheld",
      yes: "Free it",
      advised: "no",
    });
  }
  if (sheet.status !== "rejected" || value !== "accepted" || state.filter.show === "rejected")
    return true;
  return question({
    title: "This interaction is rejected",
    text: `${sheet.id} was rejected earlier, or in another tab.`,
    no: "Keep it rejected",
    yes: "Accept it",
    advised: "no",
  });
}

function lacks({ transcript, moments_ms, flags, unboxed, excluded }) {
  const stranded = flags.filter(({ name }) => name === "box_moved" || name === "ray_moved");
  return [
    !transcript && "No transcript.",
    !moments_ms.length && "No canonical moment.",
    ...stranded.map(({ title }) => `${title}.`),
    unboxed && `${unboxed}.`,
    excluded,
  ].filter(Boolean);
}

function refuseUnseen({ id }) {
  const unseen = [...new Set([...(state.refusal?.unseen ?? []), id])];
  const text = `Not accepted, as you pressed Enter before it was shown: ${unseen.join(", ")}.`;
  update({ refusal: { text, unseen, shown_ms: performance.now() } });
}

async function judge(sheet, value) {
  if (value === "accepted" && !wasShown(sheet)) return refuseUnseen(sheet);
  if (!(await mayReplace(sheet, value))) return;
  const frees = sheet.status === "withheld";
  const saved = await save(sheet.id, "verdict", { set: "status", value, frees });
  if (!saved) return;
  // Withholding what was withheld already says nothing about the reason for that.
  if (value !== sheet.status) given.set(saved.id, stamp(saved));
  if (value !== "accepted") return;
  const warnings = [...(frees ? ["It was withheld."] : []), ...lacks(saved)];
  if (warnings.length) toast(`Accepted ${saved.id}. ${warnings.join(" ")}`);
}

/** It goes on even if nothing was saved, since the keys that follow are meant for the next one. */
export const verdict =
  (value) =>
  async ({ stays }) => {
    if (state.finished) return;
    if (state.sheet) await judge(state.sheet, value);
    if (value && !stays) await moveOn();
  };
