// What the page shows. Modules `update` it, and draw the parts that they `watch`.

export const state = {
  study: null,
  versions: {}, // Of the `labels` and the `consent` that the page shows.
  elsewhere: 0, // Rises when those were changed by someone else.
  progress: {},
  failures: [], // Why each session that is left out can't be reviewed.
  filter: { show: "open", search: "" },
  ids: [], // The list, as it was when the filter was chosen: reviewed ones stay in it.
  wanted: null, // The id to show, whose sheet may still be on its way.
  sheet: null, // What is open: an interaction, or a whole session to add interactions to.
  problem: null, // Why there is no sheet, if it failed to load.
  finished: false, // Whether a verdict has just ended the list.
  saved: null, // The sheet that changed last, which need not be the open one.
  time_ms: 0,
  view: null, // The name of the view that keys act on.
  solo: false,
  overlays: true,
  blurred: false, // Whether pictures are shown as an export would have them.
  blurNotes: null, // `{id, flags, sharp}`: what an export's blurring does to the open one.
  tool: null, // "ray", "speaker" or "blur", if the next press on a picture isn't for the box.
  draft: null, // `{id, change}` of what is being drawn, and isn't saved yet.
  nudging: false,
  offers: 0, // Rises when proposals arrive, or another is chosen.
  sound: null,
  playing: null, // "video", "sound" or null.
  heard_ms: 0,
  typing: false,
  waiting: 0, // How many inputs are in the queue.
  saving: false,
  offline: null, // What to do about a server that doesn't answer.
  held: null, // What is wrong with the participants file, until it is mended.
  away: false, // Whether the server has been silent so long that the page shows nobody.
  refusal: null, // `{text, shown_ms}` of the last edit that was refused.
  failed: false,
  undoable: false,
  redoable: false,
};

const watchers = [];

export function watch(keys, draw) {
  watchers.push({ keys, draw });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const { keys, draw } of watchers) if (keys.some((key) => changed.includes(key))) draw(state);
}

export const kindOf = ({ id, session }) => (id === session ? "session" : "interaction");

/** Whether the sheet on the screen is the one that was asked for. */
export const settled = () => state.sheet !== null && state.sheet.id === state.wanted;
