// Follows what happens outside this tab: withdrawals, changes of consent, and others' labels.

import { readAhead } from "./navigation.js";
import { toast } from "./notices.js";
import { stop } from "./player.js";
import { inTurn, reloadNow } from "./queue.js";
import { state, update } from "./state.js";
import { adopt, fetchSheet, forgetOtherSheets } from "./store.js";

const EVERY_MS = 1500;
const PATIENCE_MS = 30_000;
const MISSES_UNTIL_AWAY = 7;

let misses = 0;
let asking = false;
let reloading = false;

/** A reload is the one sure way to forget every picture, sound and word of someone. */
function forget(sessions) {
  const [isOpen, isFirst] = [!sessions.includes(state.sheet?.session), !reloading];
  reloading = true;
  stop();
  update({ away: true });
  sessionStorage.setItem("notice", "A participant has withdrawn, or a session is gone.");
  if (isOpen) history.replaceState(null, "", location.pathname);
  if (isOpen || state.held || document.querySelector("dialog[open]")) return reloadNow();
  document.activeElement.blur(); // saves what is being typed about someone else
  if (isFirst) inTurn(reloadNow);
}

/** An edit that has begun keeps its version, and meets the conflict. */
const isEditing = (waiting) => state.waiting > waiting || state.typing || state.draft;

async function catchUp(versions) {
  const shown = state.sheet;
  forgetOtherSheets();
  const sheet = shown && (await fetchSheet(shown.id).catch((error) => error));
  if (isEditing(1) || state.sheet !== shown) return;
  update({ versions, elsewhere: state.elsewhere + 1 });
  if (sheet instanceof Error) return update({ sheet: null, problem: sheet.message });
  if (sheet) adopt(sheet);
  if (sheet?.version !== shown?.version)
    toast("This interaction was changed elsewhere. It is now up to date.");
  readAhead();
}

function take({ sessions, held, versions, progress, failures }) {
  update({ held });
  if (reloading || state.study.sessions.some((name) => !sessions.includes(name)))
    return forget(sessions);
  update({ away: false });
  if (held || isEditing(0)) return;
  if (`${failures}` !== `${state.failures}`) update({ failures });
  if (Object.keys(versions).every((key) => versions[key] === state.versions[key])) return;
  update({ progress });
  inTurn(() => catchUp(versions), { steady: true });
}

async function beat() {
  if (asking || !state.study) return;
  asking = true;
  const answer = await fetch("api/pulse", { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  asking = false;
  misses = answer ? 0 : misses + 1;
  if (answer) return take(answer);
  // Without the server, the page can't know who may still be shown.
  if (misses === MISSES_UNTIL_AWAY) stop();
  if (misses >= MISSES_UNTIL_AWAY) update({ away: true });
}

setInterval(beat, EVERY_MS);
addEventListener("focus", beat);
document.addEventListener("visibilitychange", beat);

toast(sessionStorage.getItem("notice") ?? "");
sessionStorage.removeItem("notice");
