// The parts that only show things: the header, an interaction's facts, and the empty page.

import { $, count, html } from "./dom.js";
import { settled, watch } from "./state.js";
import { flagAdvice, flagTitle, STATUSES } from "./wording.js";

const VERDICTS = ["accepted", "rejected", "withheld"];
const PERSPECTIVES = ["speaker", "robot", "neutral"];

const button = (command) => $(`[data-command=${command}]`);
const total = (progress) => Object.values(progress).reduce((sum, each) => sum + each, 0);
const tally = (progress) =>
  VERDICTS.map((name) => `${count(progress[name] ?? 0)} ${name}`).join(", ");

watch(["study"], ({ study }) => {
  document.title = `${study.title} · Deixis review`;
  $("#title").textContent = study.title;
  $("#simulated").hidden = !study.simulated;
});

watch(["progress"], ({ progress }) => {
  const all = total(progress);
  for (const name of VERDICTS) {
    $(`#progress .${name}`).style.width = `${(100 * (progress[name] ?? 0)) / all}%`;
  }
  $("#reviewed").textContent = `${count(all - (progress.open ?? 0))} of ${count(all)} reviewed`;
  $("#reviewed").title = $("#progress").title = tally(progress);
});

watch(["study", "saving", "typing", "draft", "failed", "undoable"], (state) => {
  const busy = state.saving > 0 || state.typing || state.draft !== null;
  const name = state.failed ? "failed" : busy ? "saving" : "saved";
  $("#saved").dataset.state = name;
  $("#saved").textContent = { failed: "Not saved", saving: "Saving…", saved: "Saved" }[name];
  button("undo").disabled = !state.undoable;
});

watch(["sheet", "wanted"], () => $("#sheet").setAttribute("aria-busy", !settled()));

watch(["sheet"], ({ sheet }) => {
  $("#sheet").hidden = !sheet;
  if (!sheet) return;
  $("#name").textContent = sheet.id;
  $("#status").textContent = STATUSES[sheet.status ?? "open"].title;
  $("#status").className = `chip ${sheet.status ?? ""}`;
  const unreleased = sheet.unreleased && `not for release: ${sheet.unreleased}`;
  const about = [
    `Participant ${sheet.participant}`,
    sheet.condition,
    sheet.environment,
    unreleased,
  ];
  $("#about").textContent = about.filter(Boolean).join(" · ");
  const flag = (name) => html("li", {}, html("b", {}, `⚑ ${flagTitle(name)}. `), flagAdvice(name));
  $("#flags").replaceChildren(...sheet.flags.map(flag));
  for (const name of [...VERDICTS, ...PERSPECTIVES]) {
    button(name).setAttribute("aria-pressed", name === sheet.status || name === sheet.perspective);
  }
});

watch(["sheet", "ids", "problem"], ({ sheet, ids, problem, progress }) => {
  $("#empty").hidden = Boolean(sheet || (ids.length && !problem));
  const finished = $("#show").value === "open" && !$("#search").value;
  const [title, text] = problem
    ? ["This can’t be shown", problem]
    : finished
      ? ["Everything is reviewed", `${tally(progress)}. The next “deixis run” uses your labels.`]
      : ["Nothing matches", "Try other words, or another filter."];
  $("#empty h2").textContent = title;
  $("#empty p").textContent = text;
});
