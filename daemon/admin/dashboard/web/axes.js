// Round numbers for the charts' axes.
import {DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, clock, day, zoneOffsetMs} from "./format.js";

/** @typedef {{v: number, label: string}} Tick As dygraphs takes it. */

const TIME_STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30].flatMap(step => [step * SECOND_MS, step * MINUTE_MS]),
  ...[1, 2, 3, 6, 12].map(step => step * HOUR_MS),
].sort((a, b) => a - b);

/**
 * The next round number whose half is round too.
 * @param {number} value Above 0.
 */
export function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 2, 3, 4, 6, 8].find(step => step * magnitude >= value) || 10);
}

/**
 * Round in the unit that it is written in.
 * @param {number} ms Above 0.
 */
export function roundUpDuration(ms) {
  const unitMs = [HOUR_MS, MINUTE_MS].find(unit => ms > unit) || 1;
  return unitMs * roundUp(ms / unitMs);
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
 * At round times of the reader's clock. Midnight is labelled with its day.
 * @param {Period} period
 * @param {number} most How many labels there is room for.
 * @returns {Tick[]}
 */
export function timeTicks({fromMs, toMs}, most) {
  const leastStepMs = (toMs - fromMs) / Math.max(1, most);
  const stepMs = TIME_STEPS_MS.find(step => step >= leastStepMs) || Math.ceil(leastStepMs / DAY_MS) * DAY_MS;
  const firstMs = Math.ceil((fromMs + zoneOffsetMs(fromMs)) / stepMs) * stepMs;
  const ticks = [];
  for (let localMs = firstMs; localMs <= toMs + zoneOffsetMs(toMs); localMs += stepMs) {
    const v = localMs - zoneOffsetMs(localMs - zoneOffsetMs(fromMs));
    const time = stepMs < MINUTE_MS ? clock(v) : clock(v).slice(0, -3);
    ticks.push({v, label: localMs % DAY_MS === 0 ? day(v) : time});
  }
  return ticks;
}
