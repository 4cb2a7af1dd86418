// Shows another tab's version beside the reviewer's own edit, and asks which to keep.

import { html } from "./dom.js";
import { question } from "./notices.js";
import { frameOf } from "./store.js";
import { STATUSES } from "./wording.js";

const WORDS = {
  transcript: (text) => `“${text}”`,
  status: (status) => STATUSES[status ?? "open"].title,
  perspective: (name) => name ?? "none",
};

async function bothBoxes(theirs, { view, index, box_px }) {
  const facts = theirs.views.find(({ name }) => name === view);
  const bitmap = await createImageBitmap((await frameOf(theirs, view, index)).blob);
  const canvas = html("canvas", { width: bitmap.width, height: bitmap.height, role: "img" });
  const context = canvas.getContext("2d");
  context.drawImage(bitmap, 0, 0);
  context.lineWidth = Math.max(1, bitmap.width / 160);
  const boxes = {
    theirs: facts.stills.find((each) => each?.index === index)?.box?.box_px,
    yours: box_px,
  };
  const key = Object.entries(boxes).map(([whose, box]) => {
    context.strokeStyle = getComputedStyle(document.body).getPropertyValue(`--${whose}`);
    if (box) context.strokeRect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
    return html(
      "span",
      { class: whose },
      `${whose}: ${box?.map(Math.round).join(", ") ?? "no box"}`,
    );
  });
  return html("figure", {}, canvas, html("figcaption", {}, ...key));
}

/** Resolves to whether their version should give way. */
export async function overrules(theirs, what, change) {
  const word = WORDS[change.set];
  const both = word ? `\n\nTheirs: ${word(theirs[change.set])}\nYours: ${word(change.value)}` : "";
  return question({
    title: "This interaction was changed elsewhere",
    text:
      `Another tab or program changed ${theirs.id} after you opened it. The page now has that ` +
      `version, without your ${what}.${both}`,
    figure: change.set === "box" ? await bothBoxes(theirs, change).catch(() => null) : null,
    no: "Keep theirs",
    yes: `Save my ${what}`,
    advised: "no",
  });
}
