// Maps between an image's pixels and its stage's, with zoom and pan.

import { clamp } from "./dom.js";

const MOST_ZOOM = 24;

export class Lens {
  size_px = [1, 1];
  zoom = 1;
  centre_px = [0, 0];

  constructor(stage) {
    this.stage = stage;
  }

  get room() {
    return [this.stage.clientWidth, this.stage.clientHeight];
  }

  get scale() {
    const [width, height] = this.room;
    return this.zoom * Math.min(width / this.size_px[0], height / this.size_px[1]);
  }

  /** Where the image's corner lies on the stage. No pan shows more blank than it must. */
  get origin() {
    const { scale } = this;
    return this.room.map((room, axis) => {
      const spare = room - this.size_px[axis] * scale;
      return spare >= 0 ? spare / 2 : clamp(room / 2 - this.centre_px[axis] * scale, spare, 0);
    });
  }

  /** Takes x, y, or several such pairs in a row, as does `toImage`. */
  toStage(values_px) {
    const { scale, origin } = this;
    return values_px.map((value, at) => origin[at % 2] + value * scale);
  }

  toImage(values) {
    const { scale, origin } = this;
    return values.map((value, at) => (value - origin[at % 2]) / scale);
  }

  /** Shifts the image so that `point_px` lies at that point of the stage. */
  hold(point_px, point) {
    this.centre_px = this.room.map(
      (room, axis) => point_px[axis] + (room / 2 - point[axis]) / this.scale,
    );
  }

  zoomAt(point, factor) {
    const point_px = this.toImage(point);
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    this.hold(point_px, point);
  }

  /** Shows a box with as much again on each side. */
  frame([x1, y1, x2, y2]) {
    const [width, height] = this.size_px;
    this.zoom = clamp(Math.min(width / (x2 - x1), height / (y2 - y1)) / 3, 2, MOST_ZOOM);
    this.centre_px = [(x1 + x2) / 2, (y1 + y2) / 2];
  }
}
