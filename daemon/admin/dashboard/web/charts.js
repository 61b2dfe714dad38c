// The column of charts: what they show, their common time axis, and the cursor that runs through them all.
import {Chart} from "./chart.js";
import {colourOf, find, setTexts} from "./dom.js";
import {clock, count, duration, percent} from "./format.js";

/** @type {import("./chart.js").Definition[]} */
const DEFINITIONS = [
  {
    title: "Threads", format: count, leastTop: 4, timeLabels: true,
    series: [
      {column: "blocked", name: "Blocked", colour: "orange", style: "layer"},
      {column: "running", name: "Running", colour: "blue", style: "layer"},
      {column: "idle", name: "Idle", colour: "grey", style: "layer"},
      {column: "min_threads", name: "Min", colour: "text", style: "limit"},
      {column: "max_threads", name: "Max", colour: "red", style: "limit"},
    ],
  },
  {
    title: "Queue length", format: count, leastTop: 10,
    series: [{column: "queued", name: "Queued", colour: "violet", style: "area"}],
  },
  {
    title: "Oldest queued item", format: duration, leastTop: 200,
    series: [{column: "oldest_queued_ms", name: "Age", colour: "violet", style: "area"}],
  },
  {
    title: "Completed a second", format: count, leastTop: 10,
    series: [{column: "completed_per_second", name: "Completed", colour: "green", style: "area"}],
  },
  {
    title: "Request latency, p99", format: duration, leastTop: 10,
    series: [
      {column: "latency_p99_ms", name: "p99", colour: "teal", style: "area"},
      {column: "latency_p50_ms", name: "p50", colour: "muted", style: "line"},
    ],
  },
  {
    title: "CPU", format: percent, leastTop: 100, timeLabels: true,
    series: [{column: "cpu_percent", name: "CPU", colour: "blue", style: "area"}],
  },
];

const MINUTE_MS = 60 * 1000;

export class Charts {
  /** @param {import("./history.js").History} history */
  constructor(history) {
    this.history = history;
    this.section = find("#charts");
    this.charts = DEFINITIONS.map(definition => new Chart(this.section, definition));
    /** @type {import("./history.js").Sample[]} */
    this.visible = [];
    /** @type {?PointerEvent} */
    this.pointer = null;

    for (const {element} of this.charts) {
      element.addEventListener("pointermove", event => this.point(event));
      element.addEventListener("pointerleave", () => this.point(null));
    }
    find("#span").addEventListener("change", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.section);
  }

  /** Draws the chosen span. A shorter history is stretched over it, from a minute up. */
  draw() {
    const {samples, episodes, endMs: toMs} = this.history;
    if (samples.length === 0) return;
    const spanMs = Number(find("#span :checked").getAttribute("value")) * MINUTE_MS;
    const fromMs = Math.min(toMs - MINUTE_MS, Math.max(toMs - spanMs, samples[0].time_ms));
    const shades = episodes.map(({verdict, start_ms, duration_ms}) => ({
      fromMs: start_ms,
      toMs: start_ms + duration_ms,
      colour: colourOf(find(`#episodes [data-verdict=${verdict}] .what`)),
    }));
    this.visible = samples.filter(sample => sample.time_ms >= fromMs);
    for (const chart of this.charts) chart.draw({fromMs, toMs, samples: this.visible, shades});
    this.point(this.pointer);
  }

  /**
   * Shows the readings under the pointer, or the newest without one.
   * @param {?PointerEvent} pointer
   */
  point(pointer) {
    this.pointer = pointer;
    if (this.visible.length === 0) return;
    const timeMs = pointer ? this.charts[0].timeAt(pointer) : this.history.endMs;
    const sample = this.visible.reduce(
      (best, next) => Math.abs(next.time_ms - timeMs) < Math.abs(best.time_ms - timeMs) ? next : best);
    for (const chart of this.charts) chart.showReading(sample, {marked: pointer !== null});
    setTexts(this.section, {".moment": pointer ? `At ${clock(sample.time_ms)}` : "Episodes are shaded"});
  }
}
