// One camera's panel: its picture, and what is drawn on it.

import { caption } from "./captions.js";
import { $, freshContext } from "./dom.js";
import { frameAt, nearest, stillOf } from "./frames.js";
import { Lens } from "./lens.js";
import { offered } from "./offers.js";
import { boxShapes, cueShapes, namedBox, peopleShapes, regionShapes } from "./overlay.js";
import { state } from "./state.js";
import { frameOf, lookOf } from "./store.js";

export class View {
  shown = {}; // `{id, index, look}` of the frame on the canvas, with its `bitmap` and `cues` or a `problem`.
  loading = null;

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

  /** The change that is being drawn on this view. */
  get draft() {
    const { id, change } = state.draft ?? {};
    return id === this.shown.id && change?.view === this.name ? change : null;
  }

  /** The box on the screen: `isFirm` if it is half drawn or saved, and not only offered. */
  get box() {
    const { still, draft } = this;
    if (!still) return null;
    const firm = draft?.set === "box" ? draft : still.box;
    return firm ? { ...firm, isFirm: true } : offered(state.sheet, this.facts, still).offer;
  }

  /** The frame of the present time, unless it is on the canvas already. */
  get due() {
    const { sheet, time_ms } = state;
    if (!this.facts) return null;
    const [index, look] = [frameAt(sheet, this.facts, time_ms), lookOf(sheet, this.name)];
    return look === this.shown.look && index === this.shown.index ? null : { sheet, index, look };
  }

  /** Resolves when the frame of the present time is shown. Frames that pass meanwhile are skipped. */
  async follow() {
    while (this.due) await (this.loading ??= this.show(this.due));
  }

  async show({ sheet, index, look }) {
    const { blurred } = state;
    // Blurring takes a while, and the sharp picture must not pass for its result meanwhile.
    this.element.dataset.blurring = !blurred ? "" : this.shown.blurred ? "next" : "first";
    const picture = await this.load(sheet, index);
    this.element.dataset.blurring = "";
    if (sheet.id !== this.shown.id) this.lens.zoom = 1;
    this.shown.bitmap?.close();
    this.shown = { id: sheet.id, index, look, blurred, ...picture };
    this.loading = null;
    this.paint();
  }

  async load(sheet, index) {
    if (index === null) return { problem: this.facts.problem ?? "This camera has no frame here." };
    try {
      const { blob, cues } = await frameOf(sheet, this.name, index);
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
    $("svg", this.stage).replaceChildren(...(drawn ? this.shapes() : []));
    if (current) caption(this);
  }

  shapes() {
    const { draft, lens, facts } = this;
    const { cues } = this.shown;
    const regions = draft?.set === "blur" ? [...facts.blur, draft.box_px] : facts.blur;
    const rays = draft?.set === "ray" ? [[...draft.ray_px, "finger"]] : cues.rays;
    const people = cues.people.length > 1 || state.tool === "speaker" ? cues.people : [];
    return [
      ...regionShapes(regions, lens),
      ...peopleShapes(people, lens),
      ...cueShapes({ ...cues, rays }, lens),
      ...this.rayOffer(),
      ...this.boxShapes(),
      ...this.annotatorsBoxes(),
    ];
  }

  rayOffer() {
    const ray_px = this.still?.ray;
    return Array.isArray(ray_px) ? cueShapes({ rays: [[...ray_px, "offer"]] }, this.lens) : [];
  }

  annotatorsBoxes() {
    const isHere = ({ view, index }) => view === this.name && index === this.shown.index;
    return (state.sheet.disagreement?.labels ?? []).flatMap(({ boxes, annotator }, number) =>
      boxes.filter(isHere).flatMap(({ box_px }) => namedBox(box_px, annotator, number, this.lens)),
    );
  }

  boxShapes() {
    const { still, box } = this;
    if (box) return boxShapes(box.box_px, box.isFirm ? "box" : "offer", this.lens);
    const other = !still && this.facts.stills[nearest(state.sheet.moments_ms, state.time_ms)]?.box;
    return other ? boxShapes(other.box_px, "ghost", this.lens) : [];
  }
}
