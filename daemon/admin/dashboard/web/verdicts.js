// What the page calls each verdict. theme.css has their colours.

/** @type {Record<Api.Verdict, {title: string, meaning: string}>} Worst first. */
export const VERDICTS = {
  stuck: {title: "Stuck", meaning: "Some work does not finish"},
  starved: {title: "Starved", meaning: "The pool is the bottleneck"},
  at_max_threads: {title: "At max threads", meaning: "The pool may not grow"},
  lane_limited: {title: "Lane limited", meaning: "Work waits behind a lane's limit"},
  cpu_saturated: {title: "CPU saturated", meaning: "The processors are the bottleneck"},
  gc_paused: {title: "GC paused", meaning: "The garbage collector holds work up"},
  unknown: {title: "Unknown", meaning: "There is too little to judge by"},
  compensating: {title: "Compensating", meaning: "The pool keeps up, at a cost"},
  healthy: {title: "Healthy", meaning: "The pool is not the bottleneck"},
};

/** @type {Api.Diagnosis} Of a range with no episode. */
export const NO_DIAGNOSIS = {verdict: "unknown", summary: "", advice: "", culprit: null};

/** @param {Api.Verdict} verdict */
export function isTrouble(verdict) {
  return verdict !== "healthy" && verdict !== "unknown";
}

/**
 * Equals keep their order.
 * @template {{verdict: Api.Verdict}} Item
 * @param {Item[]} items
 */
export function worstFirst(items) {
  const order = Object.keys(VERDICTS);
  return [...items].sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict));
}

/**
 * The diagnosis that heads a scene. For a range it is that of its last episode if that was cut off, as by
 * a crash; otherwise that of the worst, and of those the longest.
 * @param {Scene} scene
 * @returns {Api.Status | Api.Episode | undefined}
 */
export function diagnosisOf({status, episode, stretch, ending}) {
  if (ending && !episode) return undefined;
  const longestFirst = [...stretch.episodes].sort((a, b) => b.duration_ms - a.duration_ms);
  const [last] = stretch.episodes.slice(-1);
  return status || episode || (last && last.cut_off ? last : worstFirst(longestFirst)[0]);
}

/**
 * What goes on beside the pool now, or went on at an episode's worst moment.
 * @param {Scene} scene
 * @returns {Api.Circumstances}
 */
export function circumstancesOf({status, episode}) {
  return status || episode && episode.circumstances || {gc: null, routes: [], resources: []};
}
