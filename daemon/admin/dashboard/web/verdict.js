// The top of the page: whether the pool is the bottleneck, which code is to blame, and what to do.
import {find, setTexts} from "./dom.js";
import {count, duration} from "./format.js";

/** @type {Record<import("./api.js").Verdict, {title: string, meaning: string}>} */
export const VERDICTS = {
  healthy: {title: "Healthy", meaning: "The pool is not the bottleneck"},
  compensating: {title: "Compensating", meaning: "The pool keeps up, at a cost"},
  starved: {title: "Starved", meaning: "The pool is the bottleneck"},
  lane_limited: {title: "Lane limited", meaning: "One lane waits behind its limit"},
  at_max_threads: {title: "At max threads", meaning: "The pool may not grow"},
  cpu_saturated: {title: "CPU saturated", meaning: "The processors are the bottleneck"},
};

/** @param {import("./api.js").Status} status */
export function showVerdict(status) {
  const {title, meaning} = VERDICTS[status.verdict];
  const culprit = status.culprit || {lane: "None.", origin: "", waits_in: ""};
  const section = find("#verdict");
  section.dataset.verdict = status.verdict;
  document.title = `${title} · poolwatch`;
  setTexts(section, {
    "h1": title,
    ".meaning": meaning,
    ".summary": status.summary,
    ".lane": culprit.lane,
    ".origin": culprit.origin,
    ".waits-in": culprit.waits_in,
    ".advice": status.advice,
  });
  setTexts(find("#masthead"), {
    ".pool": status.pool,
    ".policy": status.policy,
    ".processors": count(status.process.processor_count),
    ".uptime": duration(status.time_ms - status.process.start_ms),
    ".version": status.version,
  });
}
