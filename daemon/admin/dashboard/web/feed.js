// Fetches the scenes of one source, and asks again only for what can have changed.
import {getEpisode, getHistory, getStacks, Refusal} from "./api.js";
import {MINUTE_MS, SECOND_MS} from "./format.js";
import {LastAnswer} from "./last_answer.js";
import {LIVE_HISTORY_MS, LiveHistory, sampleOfStatus} from "./live_history.js";
import {stacksOfEpisode, stacksWithAge} from "./phrases.js";
import {cut, stretchOfEpisode, stretchOfHistory, surroundingsOf, within} from "./stretch.js";
import {isTrouble} from "./verdicts.js";

/** Long ranges and stacks cost the daemon more than a status does, so they are renewed at this pace. */
const SLOW_REFRESH_MS = 5 * SECOND_MS;
/** As many as a daemon keeps in memory. Older ones are reached by choosing their range. */
const LISTED_EPISODES = 100;

/** @param {number} timeMs */
export const slowTick = timeMs => Math.floor(timeMs / SLOW_REFRESH_MS);
/** @param {?Api.Status} status */
const startOf = status => status && status.process && status.process.start_ms;

export class Feed {
  /**
   * @param {string} source
   * @param {?Api.Status} status Null for a source that is only in the recording.
   */
  constructor(source, status) {
    this.source = source;
    this.status = status;
    this.live = new LiveHistory(source);
    /** @type {LastAnswer<Api.History>} */
    this.everything = new LastAnswer();
    /** @type {LastAnswer<Stretch>} */
    this.range = new LastAnswer();
    /** @type {LastAnswer<Api.Episode>} */
    this.episode = new LastAnswer();
    /** @type {LastAnswer<Api.Stacks | string>} */
    this.stacks = new LastAnswer();
    /** @type {Map<number, Api.Episode>} */
    this.episodesById = new Map();
    /** When the reader last asked for stacks, or 0. */
    this.stacksAskedMs = 0;
  }

  /**
   * After a restart, or a clock that was set back, what we hold does not lead up to what comes.
   * @param {string} source
   * @param {?Api.Status} status
   */
  leadsUpTo(source, status) {
    const wentBack = status && this.status && status.time_ms < this.status.time_ms;
    return source === this.source && startOf(status) === startOf(this.status) && !wentBack;
  }

  /**
   * @param {Address} wanted
   * @param {?Api.Status} status
   * @returns {Promise<Scene>}
   */
  async scene(wanted, status) {
    this.status = status;
    const address = {...wanted, source: this.source};
    const nowMs = status ? status.time_ms : Date.now();
    const [episodes, episode] = await Promise.all([
      this.recentEpisodes(nowMs),
      address.episode === null ? null : this.wholeEpisode(address.episode, nowMs),
    ]);
    if (episode && address.beganMs !== null && address.beganMs !== episode.start_ms) {
      throw new Refusal(404, "another episode has that number now");
    }
    const keptMs = !status ? nowMs : status.recording ? status.recording.retention_ms : LIVE_HISTORY_MS;
    const common = {address, episode, episodes, kept: {fromMs: nowMs - keptMs, toMs: nowMs}};

    const past = address.range || episode && surroundingsOf(episode);
    if (status && !past) {
      const [stretch, stacks] = await Promise.all([
        this.liveStretch(status, address.spanMs), this.liveStacks(status)]);
      return {...common, status, stretch, stacks};
    }
    const period = past || {fromMs: Math.max(0, nowMs - address.spanMs), toMs: nowMs};
    const history = await this.stretchOver(period, nowMs);
    const stretch = episode ? stretchOfEpisode(episode, history, address.range) : history;
    const stacks = stacksOfEpisode(episode);
    return {...common, status: null, stretch, stacks, ...!episode && past && {episodes: stretch.episodes}};
  }

  /** @param {number} nowMs */
  async recentEpisodes(nowMs) {
    const [earlier] = await Promise.all([
      this.everything.ifSoon([], () => getHistory(this.source, {from: 0, to: nowMs})),
      this.status && this.live.catchUp(nowMs),
    ]);
    const unseen = (earlier ? earlier.episodes : []).filter(({id}) => !this.episodesById.has(id));
    for (const each of [...unseen, ...this.live.stretch.episodes]) this.episodesById.set(each.id, each);
    return [...this.episodesById.values()].sort((a, b) => a.id - b.id).slice(-LISTED_EPISODES);
  }

  /**
   * @param {number} id
   * @param {number} nowMs
   */
  wholeEpisode(id, nowMs) {
    const {ongoing = false} = this.episodesById.get(id) || {};
    return this.episode.to([id, ongoing && nowMs], () => getEpisode(this.source, id));
  }

  /**
   * @param {Period} period
   * @param {number} nowMs
   */
  stretchOver(period, nowMs) {
    const [from, to] = [Math.max(0, period.fromMs), period.toMs];
    const mayGrow = to > nowMs - SLOW_REFRESH_MS;
    const question = to === nowMs ? [to - from, slowTick(nowMs)] : [from, to, mayGrow && slowTick(nowMs)];
    return this.range.to(question, async () => (
      stretchOfHistory(await getHistory(this.source, {from, to}), period)));
  }

  /**
   * A history that is shorter than the span is stretched over the charts, from a minute up.
   * @param {Api.Status} status
   * @param {number} spanMs
   */
  async liveStretch(status, spanMs) {
    const toMs = status.time_ms;
    const period = {fromMs: toMs - spanMs, toMs};
    const held = spanMs > LIVE_HISTORY_MS ? await this.stretchOver(period, toMs) : this.live.stretch;
    const earlier = held.samples.filter(({time_ms}) => time_ms < toMs);
    const samples = [...earlier, sampleOfStatus(status, this.live.newest)];
    // A start comes before its first sample.
    const firsts = [samples[0], ...within(held.events, period)].map(({time_ms}) => time_ms);
    const firstMs = Math.min(toMs - MINUTE_MS, ...firsts);
    return cut({...held, samples}, {fromMs: Math.max(period.fromMs, firstMs), toMs});
  }

  /**
   * A capture may pause the source, so the page asks for one only during trouble, or when its reader does.
   * @param {Api.Status} status
   */
  async liveStacks({verdict, time_ms}) {
    const isAutomatic = isTrouble(verdict);
    if (!isAutomatic && this.stacksAskedMs === 0) return {groups: [], note: "Taken when there is trouble"};
    const question = [this.stacksAskedMs, isAutomatic && [verdict, slowTick(time_ms)]];
    const answer = await this.stacks.ifSoon(question, () => getStacks(this.source).catch(
      error => error instanceof Refusal ? `None: ${error.message}` : "No answer")) || "Being taken…";
    return typeof answer === "string" ? {groups: [], note: answer} : stacksWithAge(answer, time_ms);
  }
}
