// The admin API. Paths are relative to the page, so a proxy may add a prefix.

/** A stopped process accepts connections and never answers, so silence has to count as failure. */
const PATIENCE_MS = 4000;
/** A proxy gives these when the daemon behind it does not answer. */
const GATEWAY_FAILURES = [502, 504];

/** Without the user and password that the page may have been opened with: fetch refuses those. */
export const PAGE_URL = location.origin + location.pathname;

/** The daemon, or a proxy in front of it, answered and said no. Any other error means no answer. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {Record<string, string | number>} Query */

/**
 * @param {string} route
 * @param {Query} query
 */
export function urlOf(route, query) {
  const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return new URL(`api/${route}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`, PAGE_URL).href;
}

/**
 * @param {string} route
 * @param {Query} query
 * @param {RequestInit} [options]
 */
async function call(route, query, options) {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), PATIENCE_MS);
  const response = await fetch(urlOf(route, query), {...options, cache: "no-store", signal: patience.signal});
  if (response.ok) return response.json();
  if (GATEWAY_FAILURES.includes(response.status)) throw new Error("the proxy got no answer");
  const {error} = await response.json().catch(() => ({}));
  throw new Refusal(response.status, error || `HTTP status ${response.status}`);
}

/**
 * For `catch`: what does not exist becomes null.
 * @param {unknown} error
 */
export function nullIfMissing(error) {
  if (error instanceof Refusal && error.status === 404) return null;
  throw error;
}

/**
 * A name that waits for another process is listed only among the ended.
 * @returns {Promise<Api.Sources>}
 */
export async function getSources() {
  /** @type {Api.Sources} */
  const {sources, ended} = await call("sources", {});
  const isVacant = (/** @type {Api.ListedSource} */ {name, pid}) => (
    pid === null && ended.some(one => one.name === name && !one.replaced));
  return {sources: sources.filter(source => !isVacant(source)), ended};
}

/** @returns {Promise<Api.RecordedSource[]>} */
export async function getRecorded() {
  return (await call("recorded", {})).sources;
}

/**
 * @param {string} source
 * @returns {Promise<Api.Status>}
 */
export function getStatus(source) {
  return call("status", {source});
}

/**
 * @param {string} source
 * @param {{since: number} | {from: number, to: number}} times
 * @returns {Promise<Api.History>}
 */
export async function getHistory(source, times) {
  return {step_ms: 1000, events: [], ...await call("history", {source, ...times})};
}

/**
 * @param {string} source
 * @param {number} id
 * @returns {Promise<Api.Episode>}
 */
export function getEpisode(source, id) {
  return call(`episodes/${id}`, {source});
}

/**
 * @param {string} source
 * @returns {Promise<Api.Stacks>}
 */
export function getStacks(source) {
  return call("stacks", {source});
}

/**
 * @param {string} source
 * @param {Api.Limits} limits
 * @param {string} token Empty for none.
 */
export async function putLimits(source, limits, token) {
  const headers = new Headers({"Content-Type": "application/json"});
  if (token) headers.set("Authorization", `Bearer ${token}`);
  await call("limits", {source}, {method: "PUT", headers, body: JSON.stringify(limits)});
}

/**
 * @param {string} source
 * @param {boolean} isWanted
 * @param {string} token Empty for none.
 * @returns {Promise<?Api.Relief>}
 */
export function setRelief(source, isWanted, token) {
  const headers = new Headers(token ? {Authorization: `Bearer ${token}`} : {});
  return call("relief", {source}, {method: isWanted ? "PUT" : "DELETE", headers});
}
