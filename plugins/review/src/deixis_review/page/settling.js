// The annotators' labels side by side where they differ, and the choice of the one that counts.

import { $, html } from "./dom.js";
import { toast } from "./notices.js";
import { inTurn } from "./queue.js";
import { save } from "./saving.js";
import { state, watch } from "./state.js";
import { seconds, STATUSES, whose } from "./wording.js";

const KEYS = ["⇧A", "⇧B"];
const panel = $("#disagreement");

const times = (sheet, times_ms) =>
  `${times_ms.map((each) => (each === null ? "?" : seconds(sheet, each))).join(", ")} s`;

/** By part: its title, and how an annotator's choice is written. */
const PARTS = {
  verdict: ["Verdict", ({ status }) => status && STATUSES[status].title],
  box: [
    "Box",
    ({ boxes }) => boxes.map(({ box_px }) => box_px.map(Math.round).join(", ")).join("; "),
  ],
  perspective: ["Perspective", ({ perspective }) => perspective],
  words: ["Words", ({ transcript }) => transcript],
  bounds: ["Start, end", ({ start_ms, end_ms }, sheet) => times(sheet, [start_ms, end_ms])],
  moment: ["Moment", ({ moments_ms }, sheet) => moments_ms.length && times(sheet, moments_ms)],
  gesture: [
    "Gesture",
    ({ gestures }, sheet) =>
      gestures?.map(({ hand, times_ms }) => `${hand ?? ""} ${times(sheet, times_ms)}`).join("; "),
  ],
};

const settle = (id, annotator, parts) =>
  save(id, "choice of a label", { set: "settle", annotator, parts });

/** Takes all in which the annotator of that column differs. */
export const takeColumn = (number) => () => {
  const { id, disagreement } = state.sheet;
  if (!disagreement) return toast("No annotators disagree about this interaction.");
  return settle(id, disagreement.labels[number].annotator, disagreement.parts);
};

function choice(sheet, { annotator }, parts, attributes, ...children) {
  const button = html("button", attributes, ...children);
  button.addEventListener("click", ({ detail }) => {
    if (detail) button.blur();
    inTurn(() => settle(sheet.id, annotator, parts));
  });
  return button;
}

function table(sheet) {
  const { parts, labels, settled } = sheet.disagreement;
  const heading = (label, number) => {
    const key = KEYS[number] ? [html("kbd", {}, KEYS[number])] : [];
    const name = `Use all of ${label.annotator}’s`;
    return html(
      "th",
      { scope: "col" },
      choice(sheet, label, parts, { class: whose(number) }, name, ...key),
    );
  };
  const row = (part) => {
    const [title, written] = PARTS[part];
    const cell = (label) => {
      const attributes = { class: "quiet", dir: "auto", title: `Use ${label.annotator}’s` };
      return html(
        "td",
        {},
        choice(sheet, label, [part], attributes, written(label, sheet) || "none"),
      );
    };
    return html(
      "tr",
      { "data-part": part },
      html("th", { scope: "row" }, title),
      ...labels.map(cell),
    );
  };
  const status = html(
    "span",
    { class: `chip ${settled ? "accepted" : "flagged"}` },
    settled ? "Settled" : "Annotators differ",
  );
  const head = html("tr", {}, html("td", {}, status), ...labels.map(heading));
  return html("table", {}, head, ...parts.map(row));
}

watch(["sheet"], ({ sheet }) => {
  panel.hidden = !sheet?.disagreement;
  panel.replaceChildren(...(panel.hidden ? [] : [table(sheet)]));
});
