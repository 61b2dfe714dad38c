// The button beside the advice that begins and ends relief. The status says whether it is under way.
import {Refusal, setRelief} from "./api.js";
import {find, findField, setAttributes, setText} from "./dom.js";
import {clock, count} from "./format.js";

const OFFER = "Relief loads a small assembly into the process, and raises its minimum as needed " +
  "for 15 minutes. Requests that have waited then reach your database all at once.";
/** The button changes its meaning when relief begins, so a second click this soon would undo the first. */
const DOUBLE_CLICK_MS = 1000;

const form = find("#relief");
const button = find("button", form);
const outcome = find(".outcome", form);
const token = findField("relief_token", form);

let source = "";
let isUnderWay = false;

/** @param {Api.Relief} relief */
function describeOriginal({min_threads, original_min_threads}) {
  return min_threads === original_min_threads ? "as before" : `in place of ${count(original_min_threads)}`;
}

/** @param {?Api.Relief} relief */
function showState(relief) {
  isUnderWay = relief !== null;
  form.classList.toggle("under-way", isUnderWay);
  setText(button, relief ? "End relief" : "Relieve");
  setText(find(".note", form), relief === null ? OFFER
    : `Relief has the minimum at ${count(relief.min_threads)}, ${describeOriginal(relief)}, ` +
      `until ${clock(relief.until_ms)}. ` +
      "It only hides the blocking: if the load stays, starvation returns when it ends.");
}

/** @param {Api.Status} status */
function wouldThreadsNotHelp({verdict, culprit}) {
  const kind = culprit && culprit.waits_for && culprit.waits_for.kind;
  return ["cpu_saturated", "gc_paused", "at_max_threads"].includes(verdict) ||
    kind === "lock" || kind === "permit";
}

/** @param {Scene} scene */
export function showRelief({address, status}) {
  if (address.source !== source) setText(outcome, "");
  source = address.source;
  const isAllowed = status !== null && status.kind === "dotnet" && status.relief_mode !== "never";
  const isOffered = isAllowed && !wouldThreadsNotHelp(status);
  form.hidden = !isOffered && !(status && status.relief);
  if (!status || form.hidden) return;
  button.hidden = !isAllowed;
  find("label", form).hidden = !isAllowed || !status.limits.token_required;
  showState(status.relief);
}

form.addEventListener("submit", async event => {
  event.preventDefault();
  // Not `disabled`, which would take the keyboard's focus away.
  if (button.hasAttribute("aria-disabled")) return;
  setAttributes(button, {"aria-disabled": true});
  setText(outcome, "");
  const target = source;
  try {
    const relief = await setRelief(target, !isUnderWay, token.value.trim());
    if (source === target) showState(relief);
  } catch (error) {
    const text = error instanceof Refusal ? `Refused: ${error.message}.`
      : "No answer yet. The daemon may still do it.";
    if (source === target) setText(outcome, text);
  }
  setTimeout(() => setAttributes(button, {"aria-disabled": false}), DOUBLE_CLICK_MS);
});
