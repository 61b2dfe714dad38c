// Makes what the charts draw out of the API's histories and episodes.
import {MINUTE_MS, SECOND_MS} from "./format.js";

/** Samples further apart than this many steps have a gap between them: nothing was recorded there. */
const GAP_STEPS = 2.5;
/** Shown on either side of an episode that comes without samples. */
const MARGIN_MS = 10 * SECOND_MS;
/** A stop or a start so soon after an episode was cut off is shown with it. */
const AFTERMATH_MS = MINUTE_MS;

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
 * Negative if they are apart.
 * @param {Period} one
 * @param {Period} other
 */
export function overlapMs(one, other) {
  return Math.min(one.toMs, other.toMs) - Math.max(one.fromMs, other.fromMs);
}

/**
 * @template {{time_ms: number}} Item
 * @param {Item[]} items
 * @param {Period} period
 */
export function within(items, {fromMs, toMs}) {
  return items.filter(({time_ms}) => fromMs <= time_ms && time_ms <= toMs);
}

/**
 * The part of a stretch that lies in a period.
 * @param {Omit<Stretch, keyof Period>} stretch
 * @param {Period} period
 * @returns {Stretch}
 */
export function cut({samples, stepMs, episodes, events}, period) {
  return {
    fromMs: period.fromMs, toMs: period.toMs, stepMs,
    samples: within(samples, period),
    episodes: episodes.filter(episode => overlapMs(periodOf(episode), period) >= 0),
    events: within(events, period),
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
 * As in the live view, a short history is stretched over the charts, from a minute up.
 * @param {Stretch} stretch
 */
export function withoutEmptyStart(stretch) {
  const {fromMs, toMs, samples, events} = stretch;
  const firsts = [...samples.slice(0, 1), ...events].map(({time_ms}) => time_ms);
  return cut(stretch, {fromMs: Math.max(fromMs, Math.min(toMs - MINUTE_MS, ...firsts)), toMs});
}

/**
 * The stop or the start that tells why an episode was cut off.
 * @param {Api.Episode} episode
 * @param {Api.Event[]} events
 */
export function eventAfter(episode, events) {
  const aftermath = {fromMs: periodOf(episode).toMs, toMs: surroundingsOf(episode).toMs};
  return within(events, aftermath).find(({kind}) => kind === "stop" || kind === "start");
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
 * What `stretchOfEpisode` needs of the history.
 * @param {Api.Episode} episode
 * @returns {Period}
 */
export function surroundingsOf(episode) {
  const {fromMs, toMs} = periodAround(episode);
  return {fromMs, toMs: episode.cut_off ? toMs + AFTERMATH_MS : toMs};
}

/**
 * The episode with its lead-up and, if it was cut off, the stop or the start that tells why.
 * @param {Api.Episode} episode
 * @param {Api.Event[]} events
 */
function viewOf(episode, events) {
  const view = periodAround(episode);
  const ending = eventAfter(episode, events);
  return ending ? {...view, toMs: Math.max(view.toMs, ending.time_ms + SECOND_MS)} : view;
}

/**
 * Draws from the episode's own samples or from the history, whichever has more of it. A short episode's own
 * are finer, and they outlast the history's. A long one's are thinned.
 * @param {Api.Episode} episode
 * @param {Stretch} history Over the range, or with none, over `surroundingsOf(episode)`.
 * @param {?Period} range
 * @returns {Stretch}
 */
export function stretchOfEpisode(episode, history, range) {
  const view = viewOf(episode, history.events);
  const period = range || view;
  const others = history.episodes.filter(({id}) => id !== episode.id);
  const episodes = [...others, episode].sort((a, b) => a.id - b.id);
  const recorded = cut({...history, episodes}, period);
  const own = episode.samples ? within(samplesOf(episode.samples), period) : [];
  const during = periodOf(episode);
  const coversPeriod = own.length > 0 && view.fromMs <= period.fromMs && period.toMs <= view.toMs;
  if (!coversPeriod || within(own, during).length < within(recorded.samples, during).length) return recorded;
  return {...recorded, samples: own, stepMs: SECOND_MS, thinned: during};
}

/**
 * A sample is drawn up to the next one, so the last before a stop would have no width, though it is often
 * the worst. These repeat it at the stop.
 * @param {Stretch} stretch
 * @returns {Sample[]}
 */
export function samplesAtStops({samples, stepMs, events}) {
  return events.filter(({kind}) => kind === "stop").flatMap(({time_ms}) => {
    const before = within(samples, {fromMs: time_ms - GAP_STEPS * stepMs, toMs: time_ms});
    return before.slice(-1).map(last => ({...last, time_ms}));
  });
}

/**
 * Where nothing was recorded, including at either end.
 * @param {Stretch} stretch
 * @returns {Period[]}
 */
export function gapsOf(stretch) {
  const {fromMs, toMs, samples, stepMs, events, thinned} = stretch;
  const sampled = [...samples, ...samplesAtStops(stretch)].map(({time_ms}) => time_ms).sort((a, b) => a - b);
  const times = [fromMs, ...sampled, toMs];
  const spaces = times.slice(1).map((time, index) => ({fromMs: times[index], toMs: time}));
  // A source may be sampled less often than the history's step.
  const lengths = spaces.slice(1, -1).map(space => space.toMs - space.fromMs).sort((a, b) => a - b);
  const usualMs = Math.max(stepMs, lengths[Math.floor((lengths.length - 1) / 2)] || 0);
  const starts = events.filter(({kind}) => kind === "start");
  const outsideThinned = (/** @type {Period} */ space) => !thinned || overlapMs(space, thinned) <= 0
    ? [space]
    : [{fromMs: space.fromMs, toMs: thinned.fromMs}, {fromMs: thinned.toMs, toMs: space.toMs}];
  return spaces.flatMap(outsideThinned).filter(space => space.toMs - space.fromMs > GAP_STEPS * usualMs ||
    starts.some(({time_ms}) => space.fromMs < time_ms && time_ms <= space.toMs));
}
