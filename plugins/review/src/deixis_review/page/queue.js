// The one line in which all input waits. Each key, click or drag takes its turn when those before
// it are done, so it does what it would have done if the server had answered at once.

import { ApiError } from "./api.js";
import { toast } from "./notices.js";
import { settled, state, update } from "./state.js";

const turns = []; // The first is under way.

/** The input that is being acted on: when it was given, and the sheet that was `seen` then. */
export const currentTurn = () => turns[0];

/** Whether the interaction and the words on the screen will still be there when all is done. */
export const steady = () => settled() && turns.every((turn) => turn.steady);

/** A `steady` act neither opens another interaction nor changes the words on the screen. */
export function inTurn(act, { steady = false } = {}) {
  turns.push({ act, steady, seen: state.away ? null : state.sheet, given_ms: performance.now() });
  const isFirst = turns.length === 1;
  update({ waiting: turns.length });
  if (isFirst) work();
}

async function work() {
  while (turns.length) {
    try {
      await turns[0].act();
    } catch (error) {
      if (error instanceof ApiError) toast(error.message);
      else reportError(error);
    }
    turns.shift();
    if (!turns.length) return update({ waiting: 0 });
    update({ waiting: turns.length });
  }
}

function warnOfUnsaved(event) {
  if (turns.length || state.typing || state.draft) event.preventDefault();
}

addEventListener("beforeunload", warnOfUnsaved);

/** Whatever is still waiting is dropped. */
export function reloadNow() {
  removeEventListener("beforeunload", warnOfUnsaved);
  location.reload();
}
