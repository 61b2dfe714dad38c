// The page's copy of the daemon's history, kept up by asking only for what is new.
import {getHistory} from "./api.js";

/** @typedef {{time_ms: number} & Record<string, ?number>} Sample By the API's column names. */

const KEPT_MS = 15 * 60 * 1000;
/** Samples come a second apart. Further apart than this, the process stood still. */
const GAP_MS = 2500;

export class History {
  /** Starts empty. */
  constructor() {
    /** @type {Sample[]} Oldest first. One that has only a time marks a gap. */
    this.samples = [];
    /** @type {import("./api.js").Episode[]} */
    this.episodes = [];
    this.processStartMs = 0;
  }

  /** The time of the newest sample, or 0. */
  get endMs() {
    return this.samples.length > 0 ? this.samples[this.samples.length - 1].time_ms : 0;
  }

  /** @param {import("./api.js").Status} status */
  async catchUp(status) {
    // After a restart, or a clock that was set back, what we hold does not lead up to what comes.
    const continues = status.process.start_ms === this.processStartMs && status.time_ms + GAP_MS > this.endMs;
    const {samples: columns, episodes} = await getHistory(continues ? this.endMs : 0);

    this.samples = continues ? this.samples.filter(sample => sample.time_ms > status.time_ms - KEPT_MS) : [];
    this.episodes = episodes;
    this.processStartMs = status.process.start_ms;
    columns.time_ms.forEach((time_ms, row) => {
      if (this.endMs > 0 && time_ms - this.endMs > GAP_MS) this.samples.push({time_ms: this.endMs + 1});
      const cells = Object.entries(columns).map(([name, column]) => [name, column[row]]);
      this.samples.push(Object.fromEntries(cells));
    });
  }
}
