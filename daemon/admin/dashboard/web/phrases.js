// Words for places, waits and episodes, shared by the page and its Markdown. What is unknown is empty.
import {duration} from "./format.js";

export const KINDS = {pool: "Pool", probe: "Probe", dotnet: ".NET"};

const WAITS = {
  sleep: "a sleep to end", lock: "a lock", task: "a task", permit: "a permit", socket: "a socket",
  file: "a file", other: "",
};

/**
 * orders.cpp:88.
 * @param {?Api.Site} site
 */
export function lineOf(site) {
  if (!site || !site.file) return "";
  return site.line ? `${site.file}:${site.line}` : site.file;
}

/**
 * load_order (orders.cpp:88).
 * @param {?Api.Site} site
 */
export function describeSite(site) {
  if (!site) return "";
  return site.function && site.file ? `${site.function} (${lineOf(site)})` : site.function || lineOf(site);
}

/**
 * GET /orders in load_order (orders.cpp:88).
 * @param {Api.Place} place
 */
export function describePlace({lane, site}) {
  return [lane, describeSite(site)].filter(Boolean).join(" in ") || "An unknown place";
}

/**
 * @param {?Api.WaitsFor} wait
 * @returns {Record<string, string>} By label.
 */
export function factsOfWait(wait) {
  const {kind, name, peer, holder} = wait || {};
  // Nobody connects to a lock or a permit: there the peer is the one that its holder waits for.
  const isHoldersPeer = kind === "lock" || kind === "permit";
  return {
    "Waits for": [kind && WAITS[kind], name].filter(Boolean).join(": "),
    "Held by": holder ? describePlace(holder) : "",
    [isHoldersPeer ? "Holder's peer" : "Peer"]: peer || "",
  };
}

/**
 * The origin and the kernel's function stand in where no stack says more.
 * @param {Api.Culprit} culprit
 * @returns {Record<string, string>} By label.
 */
export function factsOfCulprit({site, origin, waits_in, waits_for}) {
  const wait = factsOfWait(waits_for);
  return {
    "Line": lineOf(site),
    "Function": site ? site.function : "",
    "Comes from": lineOf(site) ? "" : origin,
    ...wait,
    "Waits in": wait["Waits for"] ? "" : waits_in,
  };
}

/** @param {Api.Episode} episode */
export function describeLength({duration_ms, ongoing, cut_off}) {
  return duration(duration_ms) + (cut_off ? ", cut off" : ongoing ? " so far" : "");
}
