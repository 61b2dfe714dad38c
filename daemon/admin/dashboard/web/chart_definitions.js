// What each chart shows.
import {count, duration, percent} from "./format.js";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {(sample: Sample) => Api.Figure | undefined} read
 * @property {string} colour A variable of theme.css.
 * @property {"layer" | "area" | "line" | "limit"} style Layers are stacked, the first at the bottom.
 *
 * @typedef {object} Definition
 * @property {string} title
 * @property {Series[]} series The reading is that of the first, or the sum of the layers.
 * @property {(value: number) => string} format
 * @property {number} leastTop The axis reaches at least this, so that noise does not look like an incident.
 */

/**
 * The threads of a source that does not say what each is doing.
 * @param {Sample} sample
 */
function threadsOfUnknownState({threads, blocked, running, idle}) {
  const areStatesKnown = [blocked, running, idle].every(part => typeof part === "number");
  if (areStatesKnown || typeof threads !== "number") return null;
  return Math.max(0, threads - (blocked || 0) - (running || 0) - (idle || 0));
}

/** @type {Definition[]} */
export const DEFINITIONS = [
  {
    title: "Threads", format: count, leastTop: 4,
    series: [
      {name: "Blocked", read: sample => sample.blocked, colour: "orange", style: "layer"},
      {name: "Running", read: sample => sample.running, colour: "blue", style: "layer"},
      {name: "Idle", read: sample => sample.idle, colour: "grey", style: "layer"},
      {name: "State unknown", read: threadsOfUnknownState, colour: "slate", style: "layer"},
      {name: "Min", read: sample => sample.min_threads, colour: "text", style: "limit"},
      {name: "Max", read: sample => sample.max_threads, colour: "red", style: "limit"},
    ],
  },
  {
    title: "Queue length", format: count, leastTop: 10,
    series: [{name: "Queued", read: sample => sample.queued, colour: "violet", style: "area"}],
  },
  {
    title: "Oldest queued item", format: duration, leastTop: 200,
    series: [{name: "Age", read: sample => sample.oldest_queued_ms, colour: "violet", style: "area"}],
  },
  {
    title: "Completed a second", format: count, leastTop: 10,
    series: [{name: "Rate", read: sample => sample.completed_per_second, colour: "green", style: "area"}],
  },
  {
    title: "Latency, p99", format: duration, leastTop: 10,
    series: [
      {name: "p99", read: sample => sample.latency_p99_ms, colour: "teal", style: "area"},
      {name: "p50", read: sample => sample.latency_p50_ms, colour: "muted", style: "line"},
    ],
  },
  {
    title: "CPU", format: percent, leastTop: 100,
    series: [{name: "CPU", read: sample => sample.cpu_percent, colour: "blue", style: "area"}],
  },
];
