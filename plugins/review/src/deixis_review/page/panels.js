// The parts that only show things: the header, an interaction's facts, and the empty page.

import { $, count, html } from "./dom.js";
import { kindOf, settled, watch } from "./state.js";
import { STATUSES } from "./wording.js";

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

watch(
  ["study", "waiting", "saving", "typing", "draft", "failed", "offline", "undoable"],
  (state) => {
    const { waiting, saving, typing, draft, failed, offline } = state;
    const busy = waiting > 0 || typing || draft !== null;
    const name = failed || (offline && busy) ? "failed" : busy ? "saving" : "saved";
    const doing =
      waiting > 2 ? `${waiting} waiting…` : saving || typing || draft ? "Saving…" : "Loading…";
    $("#saved").dataset.state = name;
    $("#saved").textContent = { failed: "Not saved", saving: doing, saved: "Saved" }[name];
    button("undo").disabled = !state.undoable && !waiting;
  },
);

watch(["offline", "refusal", "failures"], ({ offline, refusal, failures }) => {
  const lines = [
    offline && `${offline} Your input waits here until then.`,
    refusal && `${refusal.text} (Esc hides this.)`,
    ...failures.map((why) => `A session can’t be reviewed. ${why}`),
  ];
  $("#problems").replaceChildren(...lines.filter(Boolean).map((line) => html("li", {}, line)));
});

watch(["tool", "blurred"], ({ tool, blurred }) => {
  const pressed = {
    ray: tool === "ray",
    pickSpeaker: tool === "speaker",
    blur: tool === "blur",
    preview: blurred,
  };
  for (const [name, is] of Object.entries(pressed)) button(name).setAttribute("aria-pressed", is);
});

watch(["sheet", "wanted"], () => $("#sheet").setAttribute("aria-busy", !settled()));

watch(["sheet"], ({ sheet }) => {
  $("#sheet").hidden = !sheet;
  if (!sheet) return;
  $("#sheet").dataset.kind = kindOf(sheet);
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
  const flag = ({ title, advice }) => html("li", {}, html("b", {}, `⚑ ${title}. `), advice);
  const excluded = sheet.excluded ? [{ title: "Can’t be released", advice: sheet.excluded }] : [];
  $("#flags").replaceChildren(...[...sheet.flags, ...excluded].map(flag));
  for (const name of [...VERDICTS, ...PERSPECTIVES]) {
    button(name).setAttribute("aria-pressed", name === sheet.status || name === sheet.perspective);
  }
});

watch(["sheet", "ids", "problem"], ({ sheet, ids, problem, progress, filter }) => {
  $("#empty").hidden = Boolean(sheet || (ids.length && !problem));
  const finished = filter.show === "open" && !filter.search;
  const [title, text] = problem
    ? ["This can’t be shown", problem]
    : finished
      ? ["Everything is reviewed", `${tally(progress)}. The next “deixis run” uses your labels.`]
      : ["Nothing matches", "Try other words, or another filter."];
  $("#empty h2").textContent = title;
  $("#empty p").textContent = text;
});
