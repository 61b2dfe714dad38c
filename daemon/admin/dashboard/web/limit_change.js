// What became of a change of limits. The status has the last word: a daemon that did not answer may make the
// change when it wakes, and a restart or a reload may undo one that it made.

/** So many statuses after a change may have been sampled, or asked for, before it. */
const STALE_STATUSES = 2;

/** @typedef {{tone: "pending" | "good" | "bad", text: string}} Outcome */

export class LimitChange {
  /** @param {Api.Limits} limits */
  constructor(limits) {
    this.limits = limits;
    this.wasMade = false;
    this.doubts = STALE_STATUSES;
    const {min_threads, max_threads, lanes = {}} = limits;
    this.description = [
      min_threads && `min ${min_threads}`,
      max_threads && `max ${max_threads}`,
      ...Object.entries(lanes).map(([name, limit]) => `${name} limit ${limit || "none"}`),
    ].filter(Boolean).join(", ");
  }

  /** @returns {Outcome} */
  made() {
    this.wasMade = true;
    return {tone: "good", text: `Applied: ${this.description}.`};
  }

  /**
   * @param {Api.Status} status
   * @returns {?Outcome} Null while it is too early to say.
   */
  judge(status) {
    const {min_threads, max_threads, lanes} = {...status.limits, lanes: {}, ...this.limits};
    const isInForce = min_threads === status.limits.min_threads &&
      max_threads === status.limits.max_threads &&
      Object.entries(lanes).every(([name, limit]) => (
        status.lanes.some(lane => lane.name === name && lane.max_concurrency === limit)));
    if (isInForce) {
      this.doubts = 0;
      return this.made();
    }
    if (this.doubts-- > 0) return null;
    const text = this.wasMade
      ? `No longer in force: ${this.description}. A restart, a reload or another change undid it.`
      : `Not applied: ${this.description}. The daemon answers again; try once more.`;
    return {tone: "bad", text};
  }
}
