// The top line of the page and the notices under it: what is watched, and whether the daemon answers.
import {DEFAULT_SPAN_MS, linkTo} from "./address.js";
import {Refusal} from "./api.js";
import {find, setAttributes, setFacts, setTexts} from "./dom.js";
import {addressOfEnding, headlineOfEnding} from "./ended.js";
import {clock, count, duration, figure} from "./format.js";
import {KINDS, describePod} from "./phrases.js";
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

/** @param {Api.Identity} identity */
function factsOf(identity) {
  return {"Pod": describePod(identity), "Service version": identity.version || ""};
}

/**
 * @param {?string} source Null for the overview.
 * @param {?Api.Status} status
 * @param {Api.EndedSource} [ending] If no process has the source's name now.
 */
export function showSourceFacts(source, status, ending) {
  const {pid = null, processor_count = null, start_ms = null} = status && status.process || {};
  /** @type {Record<string, string>} */
  const past = ending
    ? {[KINDS[ending.kind]]: ending.name, ...factsOf(ending.identity), "PID": figure(ending.pid, String, "")}
    : {"Source": source || ""};
  setFacts(find("#masthead dl"), !status ? past : {
    ...source !== null && {
      [KINDS[status.kind]]: source,
      ...factsOf(status.identity),
      "Policy": status.policy || "",
      "Runtime": status.runtime || "",
      "PID": figure(pid, String, ""),
      "Processors": figure(processor_count, count, ""),
      "Up": figure(start_ms, startMs => duration(Math.max(0, status.time_ms - startMs)), ""),
    },
    "poolwatch": status.version,
  });
  find("#past a").hidden = !status;
  const now = find("#past .now");
  now.dataset.verdict = status && !status.draining ? status.verdict : "unknown";
  const verdict = status && (status.draining ? "Draining" : VERDICTS[status.verdict].title);
  const absence = ending ? "Now: Ended" : "Not watched now";
  setTexts(find("#past"), {".now": verdict ? `Now: ${verdict}` : absence});
}

/**
 * A restart must not pass for a recovery.
 * @param {?Api.EndedSource} [ending]
 */
export function showPredecessor(ending) {
  setNotice("#restarted", ending ? `${headlineOfEnding(ending).meaning}.` : "");
  if (!ending) return;
  setTexts(find("#restarted"), {"strong": `${headlineOfEnding(ending).title}, and was restarted.`});
  setAttributes(find("#restarted a"), {href: linkTo(addressOfEnding(ending, DEFAULT_SPAN_MS))});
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
