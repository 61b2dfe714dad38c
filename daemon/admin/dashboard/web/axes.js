// Round numbers for the charts' axes.
import {clock} from "./format.js";

/** @typedef {{v: number, label: string}} Tick As dygraphs takes it. */

/**
 * The next round number whose half is round too.
 * @param {number} value Above 0.
 */
export function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 2, 4, 6, 8].find(step => step * magnitude >= value) || 10);
}

/**
 * @param {number} top
 * @param {(value: number) => string} format
 * @returns {Tick[]}
 */
export function valueTicks(top, format) {
  return [{v: 0, label: "0"}, ...[top / 2, top].map(v => ({v, label: format(v)}))];
}

/**
 * @param {number} fromMs
 * @param {number} toMs
 * @param {number} most How many labels there is room for.
 * @returns {Tick[]}
 */
export function timeTicks(fromMs, toMs, most) {
  const seconds = [10, 15, 30, 60, 120, 180].find(step => (toMs - fromMs) / (step * 1000) <= most) || 300;
  const stepMs = seconds * 1000;
  const ticks = [];
  for (let v = Math.ceil(fromMs / stepMs) * stepMs; v <= toMs; v += stepMs) {
    ticks.push({v, label: seconds < 60 ? clock(v) : clock(v).slice(0, -3)});
  }
  return ticks;
}
