// Starts the page. Each of these modules draws its own part from the state.

import "./panels.js";
import "./list.js";
import "./views.js";
import "./timeline.js";
import "./transcript.js";
import "./keys.js";
import { jumpTo, relist } from "./navigation.js";

const linked = () => decodeURIComponent(location.hash.slice(1));

addEventListener("hashchange", () => jumpTo(linked()));
relist(linked());
