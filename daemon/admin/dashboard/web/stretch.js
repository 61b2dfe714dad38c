// Makes what the charts draw out of the API's histories and episodes.
import {SECOND_MS} from "./format.js";

/** Samples further apart than this many steps have a gap between them: nothing was recorded there. */
const GAP_STEPS = 2.5;
/** Shown on either side of an episode that comes without samples. */
const MARGIN_MS = 10 * SECOND_MS;

/**
 * @param {Api.Columns} columns
 * @returns {Sample[]}
 */
export function samplesOf(columns) {
  const entries = Object.entries(columns);
  return columns.time_ms.map((time_ms, row) => (
    {...Object.fromEntries(entries.map(([name, column]) => [name, column[row]])), time_ms}));
}

/**
 * @param {Api.Episode} episode
 * @returns {Period}
 */
export function periodOf({start_ms, duration_ms}) {
  return {fromMs: start_ms, toMs: start_ms + duration_ms};
}

/**
 * The part of a stretch that lies in a period.
 * @param {Omit<Stretch, keyof Period>} stretch
 * @param {Period} period
 * @returns {Stretch}
 */
export function cut({samples, stepMs, episodes, events}, {fromMs, toMs}) {
  const isInside = (/** @type {{time_ms: number}} */ {time_ms}) => fromMs <= time_ms && time_ms <= toMs;
  const overlaps = (/** @type {Period} */ other) => other.fromMs <= toMs && fromMs <= other.toMs;
  return {
    fromMs, toMs, stepMs,
    samples: samples.filter(isInside),
    episodes: episodes.filter(episode => overlaps(periodOf(episode))),
    events: events.filter(isInside),
  };
}

/**
 * @param {Api.History} history
 * @param {Period} period
 */
export function stretchOfHistory({samples, step_ms, episodes, events}, period) {
  return cut({samples: samplesOf(samples), stepMs: step_ms, episodes, events}, period);
}

/**
 * The episode with its lead-up.
 * @param {Api.Episode} episode
 * @returns {Period}
 */
export function periodAround(episode) {
  const {fromMs, toMs} = periodOf(episode);
  const times = episode.samples ? episode.samples.time_ms : [];
  if (times.length === 0) return {fromMs: fromMs - MARGIN_MS, toMs: toMs + MARGIN_MS};
  return {fromMs: Math.min(fromMs, times[0]), toMs: Math.max(toMs, times[times.length - 1]) + SECOND_MS};
}

/**
 * An episode's own samples are finer than a history's, and are kept for longer.
 * @param {?Api.Episode} episode
 * @param {Period} period
 * @returns {?Stretch} Null if they do not cover the period.
 */
export function stretchOfEpisode(episode, period) {
  if (!episode || !episode.samples || episode.samples.time_ms.length === 0) return null;
  const {fromMs, toMs} = periodAround(episode);
  if (period.fromMs < fromMs || period.toMs > toMs) return null;
  const events = episode.events || [];
  return cut({samples: samplesOf(episode.samples), stepMs: SECOND_MS, episodes: [episode], events}, period);
}

/**
 * Where nothing was recorded, including at either end.
 * @param {Stretch} stretch
 * @returns {Period[]}
 */
export function gapsOf({fromMs, toMs, samples, stepMs, events}) {
  const times = [fromMs, ...samples.map(({time_ms}) => time_ms), toMs];
  const spaces = times.slice(1).map((time, index) => ({fromMs: times[index], toMs: time}));
  // A source may be sampled less often than the history's step.
  const lengths = spaces.slice(1, -1).map(space => space.toMs - space.fromMs).sort((a, b) => a - b);
  const usualMs = Math.max(stepMs, lengths[Math.floor((lengths.length - 1) / 2)] || 0);
  const starts = events.filter(({kind}) => kind === "start");
  return spaces.filter(space => space.toMs - space.fromMs > GAP_STEPS * usualMs ||
    starts.some(({time_ms}) => space.fromMs < time_ms && time_ms <= space.toMs));
}
