// Words for places, waits and episodes, shared by the page and its Markdown. What is unknown is empty.
import {SECOND_MS, bytes, clock, count, duration, exactDuration, figure, percent} from "./format.js";

export const KINDS = {pool: "Pool", probe: "Probe", dotnet: ".NET"};
export const AT_WORST = "At the episode's worst";

const WAITS = {
  sleep: "a sleep to end", lock: "a lock", task: "a task", permit: "a permit", socket: "a socket",
  file: "a file", other: "",
};
/** These say more than the kind does. A parallel loop is not what is waited for, but where. */
const DETAILS = {
  native_call: "a native call", standard_output: "standard output, which is full",
  connection_pool: "a free connection of its pool", parallel_loop: "",
};
/** The rest are in the API. */
const MOST_CALLERS = 4;

/**
 * shop/orders-5d9c7-x2k4q.
 * @param {Api.Identity} identity
 */
export function describePod({namespace, pod}) {
  return pod ? [namespace, pod].filter(Boolean).join("/") : "";
}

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
 * Dedicated thread 4711, waiting for a socket.
 * @param {Api.Holder} holder
 */
function describeThread({thread_id, thread, waits_for}) {
  if (thread_id === null) return "";
  const wait = waits_for && WAITS[waits_for] ? `waiting for ${WAITS[waits_for]}` : "waiting";
  const state = !waits_for ? "running" : waits_for === "sleep" ? "sleeping" : wait;
  return `${thread === "dedicated" ? "Dedicated" : "Worker"} thread ${thread_id}, ${state}`;
}

/**
 * @param {?Api.WaitsFor} wait
 * @returns {Record<string, string>} By label.
 */
export function factsOfWait(wait) {
  if (!wait) return {};
  const {kind, name, peer, holder, detail, library_call} = wait;
  const thing = [detail && DETAILS[detail] || kind && WAITS[kind], name].filter(Boolean).join(": ");
  const isProbable = holder !== null && holder.probable;
  // Nobody connects to a lock or a permit: there the peer is the one that its holder waits for.
  const isHoldersPeer = kind === "lock" || kind === "permit";
  return {
    "Waits for": [thing, detail === "parallel_loop" && "in a Parallel loop"].filter(Boolean).join(", "),
    "Inside": describeSite(library_call),
    [isProbable ? "Probably held by" : "Held by"]: holder ? describePlace(holder) : "",
    "Holder's thread": holder ? describeThread(holder) : "",
    [isHoldersPeer ? "Holder's peer" : "Peer"]: peer || "",
  };
}

/**
 * One line for each, as "71% Cart.Total (Cart.cs:12)". The shares are of the threads whose caller is known.
 * @param {Api.Caller[]} callers
 */
function describeCallers(callers) {
  const total = callers.reduce((sum, caller) => sum + caller.count, 0);
  const lines = callers.slice(0, MOST_CALLERS)
    .map(caller => `${percent(100 * caller.count / total)} ${describeSite(caller.site)}`);
  const more = callers.length - MOST_CALLERS;
  return [...lines, ...more > 0 ? [`and ${count(more)} more`] : []].join("\n");
}

/**
 * What sets a group apart from workers that somebody waits for.
 * @param {Api.StackGroup} group
 */
export function marksOf({thread, work}) {
  return [...thread === "dedicated" ? ["dedicated"] : [], ...work === "listener" ? ["listener"] : []];
}

/**
 * @param {Api.StackGroup} group
 * @returns {Record<string, string>} By label.
 */
export function factsOfGroup({waits_for, blocked_ms, callers}) {
  return {
    ...factsOfWait(waits_for),
    "Longest wait": blocked_ms !== null && blocked_ms >= SECOND_MS ? `at least ${duration(blocked_ms)}` : "",
    "Called from": describeCallers(callers),
  };
}

/**
 * The origin and the kernel's function stand in where no stack says more.
 * @param {Api.Culprit} culprit
 * @returns {Record<string, string>} By label.
 */
export function factsOfCulprit({site, origin, waits_in, waits_for, callers}) {
  const wait = factsOfWait(waits_for);
  return {
    "Line": lineOf(site),
    "Function": site ? site.function : "",
    "Comes from": lineOf(site) ? "" : origin,
    ...wait,
    "Waits in": wait["Waits for"] ? "" : waits_in,
    "Called from": describeCallers(callers),
  };
}

/**
 * @param {Api.Gc} gc
 * @returns {Record<string, string>} By label.
 */
export function factsOfGc({pause_percent, longest_pause_ms, heap_bytes}) {
  // Before its first collection, the runtime gives every generation as empty.
  const heap = heap_bytes && Object.values(heap_bytes).reduce((sum, part) => sum + part) || null;
  return {
    "Time paused": figure(pause_percent, percent, ""),
    "Longest pause": figure(longest_pause_ms, duration, ""),
    "Heap after the last collection": figure(heap, bytes, ""),
  };
}

/**
 * 20 of 20 · 180 waiting.
 * @param {Api.Resource} resource
 */
export function describeUse({capacity, in_use, waiters}) {
  const use = capacity === null ? `${count(in_use)} in use` : `${count(in_use)} of ${count(capacity)}`;
  return waiters > 0 ? `${use} · ${count(waiters)} waiting` : use;
}

/**
 * @param {Api.Stacks} stacks
 * @param {number} nowMs
 * @returns {Scene["stacks"]}
 */
export function stacksWithAge({groups, taken_ms}, nowMs) {
  const takenMs = taken_ms === null ? nowMs : taken_ms;
  const age = nowMs - takenMs < SECOND_MS ? "just now" : `${duration(nowMs - takenMs)} ago`;
  return {groups, note: `${groups.length > 0 ? "Taken" : "None"} at ${clock(takenMs)}, ${age}`};
}

/**
 * @param {?Api.Episode} episode
 * @returns {Scene["stacks"]}
 */
export function stacksOfEpisode(episode) {
  if (!episode || !episode.stacks || episode.stacks.length === 0) return null;
  const {stacks: groups, stacks_taken_ms, start_ms} = episode;
  if (!stacks_taken_ms) return {groups, note: "As they were"};
  const afterMs = stacks_taken_ms - start_ms;
  const relation = afterMs < 0 ? "before" : "into";
  return {groups, note: `Taken ${exactDuration(Math.abs(afterMs))} ${relation} the episode`};
}

/** @param {Api.Episode} episode */
export function describeLength({duration_ms, ongoing, cut_off}) {
  return exactDuration(duration_ms) + (cut_off ? ", cut off" : ongoing ? " so far" : "");
}

/**
 * .NET parks a worker that has nothing to do on this semaphore.
 * @param {Api.StackGroup} group
 */
export function isIdle({site, waits_for, frames}) {
  return !site && !waits_for && frames.length > 0 && frames[0].function.startsWith("LowLevelLifoSemaphore.");
}

/** @param {Api.StackGroup[]} groups */
export function idleLast(groups) {
  return [...groups].sort((a, b) => Number(isIdle(a)) - Number(isIdle(b)));
}
