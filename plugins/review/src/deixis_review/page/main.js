// Starts the page. Each of these modules draws its own part from the state.

import "./panels.js";
import "./list.js";
import "./views.js";
import "./timeline.js";
import "./session.js";
import "./gestures.js";
import "./settling.js";
import "./blurring.js";
import "./transcript.js";
import "./pulse.js";
import "./keys.js";
import { rememberedFilter } from "./filters.js";
import { relist } from "./navigation.js";
import { inTurn } from "./queue.js";

// Unlike `decodeURIComponent`, this lets a stray % stand.
const linked = () => new URLSearchParams(`id=${location.hash.slice(1)}`).get("id");

function follow() {
  const id = linked();
  inTurn(() => relist(rememberedFilter(), id));
}

addEventListener("hashchange", follow);
follow();
