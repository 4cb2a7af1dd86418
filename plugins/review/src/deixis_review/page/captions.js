// The lines above and below a picture: a key to its cues, and what can be done about its box.

import { $, html } from "./dom.js";
import { offered } from "./offers.js";
import { state } from "./state.js";

const TOOLS = {
  ray: "Drag from the eye or hand towards the object",
  speaker: "Click on the speaker",
  blur: "Drag a region to blur, or click one to remove it",
};

const ORIGINS = { confirmed: "Confirmed", adjusted: "Adjusted", checked: "Checked" };

const button = (command, label, key) =>
  html("button", { class: "quiet", "data-command": command }, label, html("kbd", {}, key));
const says = (text, tone = "") => html("span", { class: tone, title: text }, text);

function legend({ rays, gaze_px, lacks, drawn }) {
  const names = rays.map((ray) => (ray[4] === "head" ? "head" : "pointing"));
  if (gaze_px) names.push("gaze");
  return [
    ...names.map((name) =>
      html("i", { class: name }, name === "pointing" && drawn ? "drawn ray" : name),
    ),
    ...lacks.map((lack) => html("i", { title: lack }, lack)),
  ];
}

function aboutBox({ by, source, origin }) {
  const adjust = button("nudge", "Adjust", "B");
  if (by !== "person") return [says(`Box by the ${by}`, "accepted"), adjust];
  const text = origin === "person" ? "Box by a person" : `${ORIGINS[origin]}, from ${source}`;
  return [says(text, "accepted"), adjust, button("removeBox", "Remove", "Del")];
}

function aboutOffer({ offer, number, among, waiting }) {
  if (!offer) return [says(waiting ? "Asking the model…" : "No box yet. Drag to draw one.")];
  const which = among > 1 ? ` ${number + 1} of ${among}` : "";
  const score = offer.score ? `, score ${offer.score.toFixed(2)}` : "";
  const text = offer.by === "model" ? `Proposal${which}${score}` : "Drawn on another frame";
  const others = among > 1 ? [button("nextOffer", "Next", "N")] : [];
  return [says(text, "flagged"), button("confirm", "Confirm", "Y"), ...others];
}

function advice({ name, shown, still, facts }) {
  if (!shown.bitmap) return [];
  if (state.tool) {
    const removal =
      state.tool === "ray" && still
        ? [
            button(
              "removeRay",
              shown.cues.drawn === "none" ? "Use the tracker’s" : "Remove the ray",
              "⇧P",
            ),
          ]
        : [];
    return [says(TOOLS[state.tool], "flagged"), ...removal];
  }
  if (!facts.stills.some(Boolean)) {
    return [says("No canonical frame"), button("moveMoment", "Use this one", "C")];
  }
  if (!still) return [says("Not the canonical frame"), button("goToMoment", "Go there", "M")];
  if (state.nudging && state.view === name) {
    return [says("Arrows move, Shift + arrows resize"), button("nudge", "Done", "B")];
  }
  if (still.ray) {
    const text = `Ray ${still.ray === "none" ? "removed" : "drawn"} on another frame`;
    return [says(text, "flagged"), button("confirm", "Confirm", "Y")];
  }
  return still.box ? aboutBox(still.box) : aboutOffer(offered(state.sheet, facts, still));
}

export function caption(view) {
  $(".note", view.element).replaceChildren(...(view.shown.cues ? legend(view.shown.cues) : []));
  const [old, fresh] = [$(".hint", view.element), html("div", { class: "hint" }, ...advice(view))];
  // A button that is replaced between press and release is never clicked.
  if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
}
