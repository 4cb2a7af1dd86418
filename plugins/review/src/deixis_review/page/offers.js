// Boxes that one key confirms: a model's proposals, and a box left on an earlier frame.

import { askJson, Recent } from "./api.js";
import { upcomingSheets } from "./navigation.js";
import { toast } from "./notices.js";
import { state, update, watch } from "./state.js";

const asked = new Recent(500); // Of a frame: `{proposals, chosen}`, and no proposals until they come.
const failed = new Set();
let asking = false;

function entry(sheet, view, still) {
  const key = JSON.stringify([sheet.id, view.name, still.index, sheet.transcript]);
  if (!asked.has(key)) asked.set(key, { proposals: state.study.proposes ? null : [], chosen: 0 });
  return asked.get(key);
}

/** `{offer, number, among, waiting}` for a canonical frame that has no box. */
export function offered(sheet, view, still) {
  const { proposals, chosen } = entry(sheet, view, still);
  const isNew = ({ box_px }) => !still.offers.some((each) => `${each.box_px}` === `${box_px}`);
  const all = [...still.offers, ...(proposals ?? []).filter(isNew)];
  const number = chosen % all.length;
  return { offer: all[number], number, among: all.length, waiting: !proposals };
}

/** Asks the model, unless that is done or under way. One that failed is asked for again later. */
export function proposed(sheet, view, still) {
  const answer = entry(sheet, view, still);
  const path = ["interactions", sheet.id, "proposals", view.name, still.index];
  const take = (proposals) => {
    answer.proposals ??= proposals;
    update({ offers: state.offers + 1 });
  };
  const fail = (error) => {
    failed.add(answer);
    if (sheet.id === state.sheet?.id) toast(`No proposal. ${error.message}`);
    take([]);
  };
  return answer.proposals ?? (answer.asking ??= askJson(path).then(take, fail));
}

export function chooseNext(sheet, view, still) {
  entry(sheet, view, still).chosen += 1;
  update({ offers: state.offers + 1 });
}

export function dismiss(sheet, view, still) {
  entry(sheet, view, still).proposals = [];
  update({ offers: state.offers + 1 });
}

/** The open interaction comes first, and of its views the active one. */
async function nextQuestion() {
  const ahead = await upcomingSheets();
  for (const sheet of [state.sheet, ...ahead].filter(Boolean)) {
    const inactive = (view) => view.name !== state.view;
    for (const view of sheet.views.toSorted((one, other) => inactive(one) - inactive(other))) {
      const still = view.stills.find(
        (each) => each && !each.box && !entry(sheet, view, each).proposals,
      );
      if (still) return { sheet, view, still };
    }
  }
  return null;
}

watch(["wanted"], () => {
  for (const answer of failed) Object.assign(answer, { proposals: null, asking: null });
  failed.clear();
});

watch(["sheet"], async () => {
  if (asking || !state.study.proposes) return;
  asking = true;
  for (let next; (next = await nextQuestion());) await proposed(next.sheet, next.view, next.still);
  asking = false;
});
