// The top line of the page and the notices under it: what is watched, and whether the daemon answers.
import {linkTo} from "./address.js";
import {Refusal} from "./api.js";
import {find, setAttributes, setFacts, setTexts} from "./dom.js";
import {clock, count, duration, figure} from "./format.js";
import {KINDS} from "./phrases.js";
import {VERDICTS} from "./verdicts.js";

/** @type {?Api.Status} */
let lastStatus = null;

/**
 * @param {string} selector
 * @param {string} detail Empty hides the notice.
 */
function setNotice(selector, detail) {
  find(selector).hidden = !detail;
  setTexts(find(selector), {".detail": detail});
}

/**
 * @param {?Api.Status} status Of any source, for what it says of the daemon.
 * @param {string} missing Why the page does not show what its URL asks for; empty if it does.
 */
export function showDaemon(status, missing) {
  lastStatus = status;
  const isDraining = status !== null && status.draining;
  document.body.dataset.link = isDraining ? "draining" : "live";
  setTexts(document, {".link": `${isDraining ? "Draining" : "Live"} ${status ? clock(status.time_ms) : ""}`});
  setAttributes(find(".brand"), {href: linkTo({})});
  setNotice("#lost", "");
  setNotice("#missing", missing);
  setNotice("#draining", isDraining ? "It ends when the requests that it has are done." : "");
  setNotice("#unrecorded", status && status.recording && status.recording.error || "");
}

/**
 * @param {?string} source Null for the overview.
 * @param {?Api.Status} status
 */
export function showSourceFacts(source, status) {
  const {pid = null, processor_count = null, start_ms = null} = status && status.process || {};
  setFacts(find("#masthead dl"), !status ? {"Source": source || ""} : {
    ...source !== null && {
      [KINDS[status.kind]]: source,
      "Policy": status.policy || "",
      "Runtime": status.runtime || "",
      "PID": figure(pid, String, ""),
      "Processors": figure(processor_count, count, ""),
      "Up": figure(start_ms, startMs => duration(Math.max(0, status.time_ms - startMs)), ""),
    },
    "Version": status.version,
  });
  find("#past a").hidden = !status;
  const now = find("#past .now");
  now.dataset.verdict = status && !status.draining ? status.verdict : "unknown";
  const verdict = status && (status.draining ? "Draining" : VERDICTS[status.verdict].title);
  setTexts(find("#past"), {".now": verdict ? `Now: ${verdict}` : "Not watched now"});
}

/**
 * Leaves the last answer on the page, marked as old.
 * @param {unknown} error
 */
export function showLost(error) {
  const isRefused = error instanceof Refusal;
  const state = isRefused ? "Refused" : "No answer";
  const detail = [
    isRefused && `The answer was: ${error.message}.`,
    isRefused && error.status === 401 && "Reload the page to sign in again.",
    !isRefused && lastStatus && lastStatus.draining && "It was shutting down.",
    lastStatus && `This is how it stood at ${clock(lastStatus.time_ms)}.`,
    "The page keeps trying.",
  ];
  document.body.dataset.link = "lost";
  document.title = `${state} · poolwatch`;
  setTexts(document, {".link": state, "#lost strong": isRefused ? "Refused." : "Lost the daemon."});
  setNotice("#lost", detail.filter(Boolean).join(" "));
  setNotice("#draining", "");
}
