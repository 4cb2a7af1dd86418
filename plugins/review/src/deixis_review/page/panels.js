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
  $("#annotator").hidden = !study.annotator;
  $("#annotator").textContent = `${study.annotator}, blind`;
  for (const name of study.annotator ? ["proposed", "disagreements"] : [])
    $(`#show [value=${name}]`).remove();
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
  [
    "study",
    "waiting",
    "saving",
    "typing",
    "draft",
    "failed",
    "offline",
    "held",
    "undoable",
    "redoable",
  ],
  (state) => {
    const { waiting, saving, typing, draft, failed, offline, held } = state;
    const busy = waiting > 0 || typing || draft !== null;
    const name = failed || ((offline || held) && busy) ? "failed" : busy ? "saving" : "saved";
    const doing =
      waiting > 2 ? `${waiting} waiting…` : saving || typing || draft ? "Saving…" : "Loading…";
    $("#saved").dataset.state = name;
    $("#saved").textContent = { failed: "Not saved", saving: doing, saved: "Saved" }[name];
    button("undo").disabled = !state.undoable && !waiting;
    button("redo").disabled = !state.redoable && !waiting;
  },
);

watch(["offline", "held", "refusal", "failures"], ({ offline, held, refusal, failures }) => {
  const lines = [
    offline && `${offline} Your input waits here until then.`,
    held && `${held} Your input waits here until that is mended.`,
    refusal && `${refusal.text} (Esc hides this.)`,
    ...failures.map((why) => `A session can’t be reviewed. ${why}`),
  ];
  $("#problems").replaceChildren(...lines.filter(Boolean).map((line) => html("li", {}, line)));
});

watch(["away"], ({ away }) => {
  document.body.classList.toggle("away", away);
  $("#away").hidden = !away;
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
  button("reopen").disabled = !sheet.status;
  for (const name of [...VERDICTS, ...PERSPECTIVES]) {
    button(name).setAttribute("aria-pressed", name === sheet.status || name === sheet.perspective);
  }
});

watch(["sheet", "blurNotes", "blurred"], ({ sheet, blurNotes, blurred }) => {
  if (!sheet) return;
  const { flags = [], sharp } = blurNotes?.id === sheet.id ? blurNotes : {};
  const notes = [...sheet.flags, ...flags];
  if (sheet.excluded) notes.push({ title: "Can’t be released", advice: sheet.excluded });
  if (blurred && sharp) notes.push({ title: "Not blurred", advice: sharp });
  const flag = ({ title, advice }) => html("li", {}, html("b", {}, `⚑ ${title}. `), advice);
  $("#flags").replaceChildren(...notes.map(flag));
});

/** A title and a text for a page without an interaction. */
function whyEmpty({ problem, progress, filter: { show, search }, finished, study }) {
  if (problem) return ["This can’t be shown", problem];
  const use = study.annotator
    ? "Your labels are saved."
    : "The next “deixis run” uses your labels.";
  const summary = `${tally(progress)}. ${use}`;
  if (show === "open" && !search) return ["Everything is reviewed", summary];
  if (show === "disagreements" && !search) return ["No disagreement is left", summary];
  if (finished) return ["That was the last in this list", summary];
  const filter = $("#show").selectedOptions[0]?.text;
  const where = show === "all" ? "" : ` under “${filter}”`;
  return [`Nothing matches${where}`, "Try other words, or another filter."];
}

watch(["sheet", "ids", "problem", "finished"], (state) => {
  const { sheet, ids, problem, finished } = state;
  $("#empty").hidden = Boolean(sheet || (ids.length && !problem && !finished));
  if ($("#empty").hidden) return;
  [$("#empty h2").textContent, $("#empty p").textContent] = whyEmpty(state);
});
