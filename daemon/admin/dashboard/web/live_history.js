// The page's copy of a source's last minutes, kept up by asking only for what is new.
import {getHistory} from "./api.js";
import {MINUTE_MS, SECOND_MS} from "./format.js";
import {cut, samplesOf} from "./stretch.js";

export const LIVE_HISTORY_MS = 15 * MINUTE_MS;
/** The newest sample's latency still counts as that of now for this long. */
const FRESH_MS = 3 * SECOND_MS;

/**
 * The status as a chart's last sample, so that the figures beside the charts are those of the summary.
 * @param {Api.Status} status
 * @param {Sample} [newest] Only the history has latencies.
 * @returns {Sample}
 */
export function sampleOfStatus(status, newest) {
  const {time_ms, threads, limits, queued, oldest_queued_ms, completed_per_second, process, gc} = status;
  const {total, running, blocked, idle} = threads;
  return {
    ...newest && time_ms - newest.time_ms < FRESH_MS && newest,
    time_ms, threads: total, running, blocked, idle, queued, oldest_queued_ms, completed_per_second,
    min_threads: limits.min_threads,
    max_threads: limits.max_threads,
    cpu_percent: process && process.cpu_percent,
    gc_pause_percent: gc && gc.pause_percent,
  };
}

export class LiveHistory {
  /** @param {string} source */
  constructor(source) {
    this.source = source;
    /** @type {Stretch} */
    this.stretch = {fromMs: 0, toMs: 0, samples: [], stepMs: SECOND_MS, episodes: [], events: []};
  }

  /** @returns {Sample | undefined} */
  get newest() {
    return this.stretch.samples[this.stretch.samples.length - 1];
  }

  /** @param {number} nowMs By the daemon's clock. */
  async catchUp(nowMs) {
    const fromMs = nowMs - LIVE_HISTORY_MS;
    const {newest} = this;
    const times = newest ? {since: newest.time_ms} : {from: fromMs, to: nowMs};
    const answer = await getHistory(this.source, times);
    // Another call may have been answered meanwhile.
    const heldToMs = this.newest ? this.newest.time_ms : 0;
    const fresh = samplesOf(answer.samples).filter(({time_ms}) => time_ms > heldToMs);
    // The answer to `since` has only what the daemon holds in memory, and so nothing from before a restart.
    const isOlder = (/** @type {Api.Event} */ held) => answer.events.every(one => held.time_ms < one.time_ms);
    const isUnlisted = (/** @type {Api.Episode} */ held) => answer.episodes.every(({id}) => id !== held.id);
    const events = [...this.stretch.events.filter(isOlder), ...answer.events];
    const episodes = [...this.stretch.episodes.filter(isUnlisted), ...answer.episodes];
    const stepMs = answer.step_ms;
    const period = {fromMs, toMs: Math.max(nowMs, answer.time_ms)};
    this.stretch = cut({samples: [...this.stretch.samples, ...fresh], stepMs, episodes, events}, period);
  }
}
