// One camera's panel: its picture, and what is drawn on it.

import { caption } from "./captions.js";
import { $, freshContext } from "./dom.js";
import { frameAt, nearest, stillOf } from "./frames.js";
import { Lens } from "./lens.js";
import { offered } from "./offers.js";
import { boxShapes, cueShapes } from "./overlay.js";
import { state } from "./state.js";
import { frameOf } from "./store.js";

export class View {
  shown = {}; // `{id, index}` of the frame on the canvas, with its `bitmap` and `cues` or a `problem`.
  loading = false;

  constructor(name) {
    this.name = name;
    this.element = $("#view").content.firstElementChild.cloneNode(true);
    this.element.dataset.view = name;
    this.stage = $(".stage", this.element);
    this.lens = new Lens(this.stage);
    $("b", this.element).textContent = name;
    $("canvas", this.element).setAttribute("aria-label", `The picture of ${name}`);
    new ResizeObserver(() => this.paint()).observe(this.stage);
  }

  get facts() {
    return state.sheet?.views.find((view) => view.name === this.name);
  }

  /** The canonical frame that is on the canvas now, if one is. Only it can be given a box. */
  get still() {
    const { id, index, bitmap } = this.shown;
    return bitmap && id === state.sheet?.id ? stillOf(this.facts, index) : undefined;
  }

  /** The box on the screen, be it half drawn, saved or only offered. */
  get box_px() {
    const { still } = this;
    if (!still) return null;
    if (state.draft?.view === this.name) return state.draft.box_px;
    return (still.box ?? offered(state.sheet, this.facts, still).offer)?.box_px ?? null;
  }

  /** Loads the frame of the present time. Frames that pass meanwhile are skipped. */
  async follow() {
    if (this.loading) return;
    this.loading = true;
    while (this.facts) {
      const { id, session } = state.sheet;
      const index = frameAt(state.sheet, this.facts, state.time_ms);
      if (id === this.shown.id && index === this.shown.index) break;
      const picture = await this.load(session, index);
      if (id !== this.shown.id) this.lens.zoom = 1;
      this.shown.bitmap?.close();
      this.shown = { id, index, ...picture };
      this.paint();
    }
    this.loading = false;
  }

  async load(session, index) {
    if (index === null) return { problem: this.facts.problem ?? "This camera has no frame here." };
    try {
      const { blob, cues } = await frameOf(session, this.name, index);
      return { bitmap: await createImageBitmap(blob), cues };
    } catch (error) {
      return { problem: error.message };
    }
  }

  paint() {
    const { bitmap, problem } = this.shown;
    const context = freshContext($("canvas", this.stage));
    $("p", this.stage).hidden = !problem;
    $("p", this.stage).textContent = problem ?? "";
    if (bitmap) {
      this.lens.size_px = [bitmap.width, bitmap.height];
      const [x1, y1, x2, y2] = this.lens.toStage([0, 0, bitmap.width, bitmap.height]);
      context.imageSmoothingQuality = "medium";
      context.drawImage(bitmap, x1, y1, x2 - x1, y2 - y1);
    }
    this.annotate();
  }

  annotate() {
    const { id, index, cues } = this.shown;
    const current = this.facts && id === state.sheet.id;
    this.element.dataset.frame = current ? (index ?? "none") : "";
    const drawn = current && cues && state.overlays && this.stage.clientWidth > 0;
    $("svg", this.stage).replaceChildren(
      ...(drawn ? [...cueShapes(cues, this.lens), ...this.shapes()] : []),
    );
    if (current) caption(this);
  }

  shapes() {
    const { still, box_px } = this;
    const firm = still?.box || state.draft?.view === this.name;
    if (box_px) return boxShapes(box_px, firm ? "box" : "offer", this.lens);
    const other = !still && this.facts.stills[nearest(state.sheet.moments_ms, state.time_ms)]?.box;
    return other ? boxShapes(other.box_px, "ghost", this.lens) : [];
  }
}
