// The admin API, as docs/admin-api.md describes it. Paths are relative, so a proxy may add a prefix.

/**
 * @typedef {"healthy" | "compensating" | "starved" | "lane_limited" | "at_max_threads"
 *   | "cpu_saturated"} Verdict
 * @typedef {{lane: string, origin: string, waits_in: string}} Culprit
 * @typedef {{time_ms: number, lane: ?string, from: number, to: number, reason: string}} Adjustment
 * @typedef {{min_threads?: number, max_threads?: number, lanes?: Record<string, number>}} Limits
 */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} origin
 * @property {number} running
 * @property {number} blocked
 * @property {number} queued
 * @property {number} oldest_queued_ms
 * @property {number} completed_per_second
 * @property {number} max_concurrency
 * @property {number} limit
 * @property {boolean} held_by_limit
 */

/**
 * @typedef {object} Status
 * @property {number} time_ms
 * @property {string} version
 * @property {string} pool
 * @property {string} policy
 * @property {Verdict} verdict
 * @property {string} summary
 * @property {string} advice
 * @property {?Culprit} culprit
 * @property {{min_threads: number, max_threads: number, token_required: boolean}} limits
 * @property {{pid: number, start_ms: number, processor_count: number}} process
 * @property {Lane[]} lanes
 * @property {Adjustment[]} adjustments
 */

/**
 * @typedef {object} Episode
 * @property {Verdict} verdict
 * @property {number} start_ms
 * @property {number} duration_ms
 * @property {boolean} ongoing
 * @property {string} summary
 * @property {?Culprit} culprit
 */

/** A stopped process accepts connections and never answers, so silence has to count as failure. */
const PATIENCE_MS = 4000;

/**
 * Rejects with the daemon's own words if it refuses.
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function call(path, options) {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), PATIENCE_MS);
  const response = await fetch(path, {...options, cache: "no-store", signal: patience.signal});
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error || `HTTP status ${response.status}`);
}

/** @returns {Promise<Status>} */
export function getStatus() {
  return call("api/status");
}

/**
 * @param {number} sinceMs
 * @returns {Promise<{samples: Record<string, number[]>, episodes: Episode[]}>}
 */
export function getHistory(sinceMs) {
  return call(`api/history?since=${sinceMs}`);
}

/**
 * @param {Limits} limits
 * @param {string} token Empty for none.
 * @returns {Promise<Required<Limits>>}
 */
export function putLimits(limits, token) {
  const headers = new Headers({"Content-Type": "application/json"});
  if (token) headers.set("Authorization", `Bearer ${token}`);
  return call("api/limits", {method: "PUT", headers, body: JSON.stringify(limits)});
}
