// Accepting, rejecting and withholding, and what an accepted interaction still lacks.

import { moveOn } from "./navigation.js";
import { question, toast } from "./notices.js";
import { currentTurn } from "./queue.js";
import { save } from "./saving.js";
import { state } from "./state.js";

const ownWithholds = new Map(); // By id, the span that was withheld in this tab.
const span = ({ start_ms, end_ms }) => `${start_ms}/${end_ms}`;

/** A key that was typed ahead never lifts a withholding that its typist didn't know of. */
function mayLift(sheet) {
  const { seen } = currentTurn();
  const wasSeen = seen?.id === sheet.id && seen.status === "withheld" && span(seen) === span(sheet);
  if (wasSeen || ownWithholds.get(sheet.id) === span(sheet)) return true;
  return question({
    title: "This interaction is withheld",
    text: `You gave your verdict before ${sheet.id} was shown as withheld.`,
    no: "Keep it withheld",
    yes: "Replace the verdict",
    advised: "no",
  });
}

function lacks({ transcript, moments_ms, flags, unboxed, excluded }) {
  const stranded = flags.find(({ name }) => name === "box_moved");
  return [
    !transcript && "No transcript.",
    !moments_ms.length && "No canonical moment.",
    stranded && `${stranded.title}.`,
    unboxed && `${unboxed}.`,
    excluded,
  ].filter(Boolean);
}

async function judge(sheet, value) {
  const lifts = sheet.status === "withheld" && value !== "withheld";
  if (lifts && !(await mayLift(sheet))) return;
  const saved = await save(sheet.id, "verdict", { set: "status", value });
  if (saved && value === "withheld") ownWithholds.set(saved.id, span(saved));
  else ownWithholds.delete(sheet.id);
  if (!saved || value !== "accepted") return;
  const warnings = [...(lifts ? ["It was withheld."] : []), ...lacks(saved)];
  if (warnings.length) toast(`Accepted ${saved.id}. ${warnings.join(" ")}`);
}

/** It goes on even if nothing was saved, since the keys that follow are meant for the next one. */
export const verdict =
  (value) =>
  async ({ stays }) => {
    if (state.sheet) await judge(state.sheet, value);
    if (value && !stays) await moveOn();
  };
