// The cursor that runs through all charts. A pointer or the keyboard moves it, and zooms with it.
import {zoomBy, zoomTo} from "./range.js";

/** In pixels. A shorter drag is a click by an unsteady hand. */
const LEAST_DRAG = 8;
/** Page Up and Page Down cross the charts in this many steps. */
const PAGES = 10;

export class Cursor {
  /**
   * @param {import("./chart.js").Chart[]} charts
   * @param {() => void} onMove
   */
  constructor(charts, onMove) {
    this.onMove = onMove;
    /** @type {?Scene} */
    this.scene = null;
    /** @type {?number} */
    this.timeMs = null;
    /** @type {?{timeMs: number, x: number}} Where a drag began. */
    this.anchor = null;

    for (const chart of charts) {
      const {plot} = chart;
      plot.addEventListener("pointerdown", event => {
        if (event.button !== 0) return;
        plot.setPointerCapture(event.pointerId);
        this.anchor = {timeMs: this.clamped(chart.timeAt(event)), x: event.clientX};
        this.moveTo(this.anchor.timeMs);
      });
      plot.addEventListener("pointermove", event => this.moveTo(chart.timeAt(event)));
      plot.addEventListener("pointerup", event => this.release(event));
      plot.addEventListener("pointercancel", () => this.clear());
      // A finger leaves as soon as it is lifted, and the readings are to stay after a tap.
      plot.addEventListener("pointerleave", event => event.pointerType !== "touch" && this.clear());
      plot.addEventListener("blur", () => this.anchor || this.clear());
      plot.addEventListener("keydown", event => this.press(event));
    }
  }

  /** @returns {Sample[]} */
  get samples() {
    return this.scene ? this.scene.stretch.samples : [];
  }

  /** Of the nearest sample, or with no cursor the last. */
  get index() {
    const {timeMs, samples} = this;
    if (timeMs === null) return samples.length - 1;
    const distances = samples.map(sample => Math.abs(sample.time_ms - timeMs));
    return distances.indexOf(Math.min(...distances));
  }

  /** @returns {?Period} What is being dragged over. */
  get selection() {
    if (!this.anchor || this.timeMs === null) return null;
    const ends = [this.anchor.timeMs, this.timeMs];
    return {fromMs: Math.min(...ends), toMs: Math.max(...ends)};
  }

  /** @param {Scene} scene */
  follow(scene) {
    this.scene = scene;
    const {timeMs, samples} = this;
    this.moveTo(timeMs !== null && timeMs === this.clamped(timeMs) && samples.length > 0 ? timeMs : null);
  }

  /** @param {number} timeMs */
  clamped(timeMs) {
    if (!this.scene) return timeMs;
    return Math.min(Math.max(timeMs, this.scene.stretch.fromMs), this.scene.stretch.toMs);
  }

  /** @param {?number} timeMs */
  moveTo(timeMs) {
    this.timeMs = timeMs === null ? null : this.clamped(timeMs);
    this.onMove();
  }

  /** Also gives up a drag. */
  clear() {
    this.anchor = null;
    this.moveTo(null);
  }

  /** @param {PointerEvent} event */
  release(event) {
    const {anchor, selection, scene} = this;
    const isDrag = anchor !== null && Math.abs(event.clientX - anchor.x) >= LEAST_DRAG;
    this.anchor = null;
    this.moveTo(isDrag ? null : this.timeMs);
    if (isDrag && selection && scene) zoomTo(scene, selection);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const {scene, samples} = this;
    // With these, the keys are the browser's: Alt+Left is Back, and Ctrl+plus its own zoom.
    if (!scene || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.ceil(samples.length / PAGES);
    const step = (/** @type {number} */ count) => () => {
      this.moveTo(samples[Math.min(Math.max(this.index + count, 0), samples.length - 1)].time_ms);
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "ArrowLeft": step(-1), "ArrowRight": step(1),
      "PageUp": step(-page), "PageDown": step(page),
      "Home": step(-samples.length), "End": step(samples.length),
      "+": () => zoomBy(scene, 1 / 2, this.timeMs), "-": () => zoomBy(scene, 2, this.timeMs),
      "Escape": () => this.clear(),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
