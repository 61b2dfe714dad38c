// The limits form. Limits in force are placeholders, so an update never touches what is being typed.
import {Refusal, putLimits} from "./api.js";
import {find, findField, setAttributes, setRows, setText} from "./dom.js";
import {figure} from "./format.js";
import {LimitChange} from "./limit_change.js";

const section = find("#limits");
const form = /** @type {HTMLFormElement} */ (find("form", section));
const output = find("output", form);
const [minThreads, maxThreads, laneChoice, laneLimit, token] =
  ["min_threads", "max_threads", "lane", "lane_limit", "token"].map(name => findField(name, form));

let source = "";
/** @type {Api.Lane[]} */
let lanes = [];
let followsCulprit = true;
/** @type {?LimitChange} The last one that the daemon did not refuse. */
let change = null;

/** @returns {Api.Limits} */
function typedLimits() {
  return {
    ...minThreads.value && {min_threads: minThreads.valueAsNumber},
    ...maxThreads.value && {max_threads: maxThreads.valueAsNumber},
    ...laneLimit.value && {lanes: {[laneChoice.value]: laneLimit.valueAsNumber}},
  };
}

/** @param {import("./limit_change.js").Outcome} outcome */
function report({tone, text}) {
  const isNewlyMade = tone === "good" && output.dataset.tone !== "good";
  if (isNewlyMade && change && JSON.stringify(typedLimits()) === JSON.stringify(change.limits)) {
    for (const input of [minThreads, maxThreads, laneLimit]) input.value = "";
  }
  output.dataset.tone = tone;
  setText(output, text);
}

/** @param {Refusal} refusal */
function describeRefusal({status, message}) {
  const isForbidden = status === 401 || status === 403;
  return `Nothing changed: ${isForbidden ? `you may read, but not change limits (${message})` : message}.`;
}

/** Sends what was typed, and keeps it in the form unless the daemon took it. */
async function apply() {
  const limits = typedLimits();
  if (Object.keys(limits).length === 0) {
    // The second half of a double click finds the form empty, and must not hide what the first did.
    if (!change) report({tone: "bad", text: "Type a new limit first."});
    return;
  }
  const sent = new LimitChange(limits);
  const target = source;
  change = null;
  report({tone: "pending", text: `Applying ${sent.description}…`});
  const failure = await putLimits(target, limits, token.value.trim()).catch(error => error);
  if (source !== target) return;
  if (failure instanceof Refusal) {
    report({tone: "bad", text: describeRefusal(failure)});
    return;
  }
  change = sent;
  const unanswered = `No answer yet. The daemon may still apply ${sent.description}; this line will say.`;
  report(failure ? {tone: "pending", text: unanswered} : sent.made());
}

/** Shows the limit of the chosen lane. */
function showLaneLimit() {
  const chosen = lanes.find(lane => lane.name === laneChoice.value);
  laneLimit.placeholder = String(chosen && chosen.max_concurrency || "none");
}

/** @param {?Api.Culprit} culprit */
function offerLanes(culprit) {
  const names = lanes.map(({name}) => name).sort((a, b) => a.localeCompare(b, "en", {numeric: true}));
  setRows(laneChoice, "#option-template", names, (option, name) => {
    // The value is set too, since an option's text loses its line breaks and repeated spaces.
    setAttributes(option, {value: name});
    setText(option, name);
  }, name => name);
  // A limit must go to the lane that the reader saw when they began to type it.
  const isInUse = laneLimit.value !== "" || [laneChoice, laneLimit].some(field => field.matches(":focus"));
  if (followsCulprit && !isInUse && culprit && culprit.lane && names.includes(culprit.lane)) {
    laneChoice.value = culprit.lane;
  }
  showLaneLimit();
}

/** @param {Scene} scene */
export function showLimits({address, status}) {
  if (address.source !== source) {
    [source, change, followsCulprit] = [address.source, null, true];
    for (const input of [minThreads, maxThreads, laneLimit]) input.value = "";
    setText(output, "");
  }
  section.hidden = !status || status.kind !== "pool";
  if (!status) return;
  lanes = status.lanes;
  offerLanes(status.culprit);
  minThreads.placeholder = figure(status.limits.min_threads, String);
  maxThreads.placeholder = figure(status.limits.max_threads, String);
  find(".token", form).hidden = !status.limits.token_required;
  const outcome = change && change.judge(status);
  if (outcome) report(outcome);
}

form.addEventListener("submit", async event => {
  event.preventDefault();
  // Not `disabled`, which would take the keyboard's focus away.
  const button = find("button", form);
  if (button.hasAttribute("aria-disabled")) return;
  setAttributes(button, {"aria-disabled": true});
  await apply();
  setAttributes(button, {"aria-disabled": false});
});

laneChoice.addEventListener("change", () => {
  followsCulprit = false;
  laneLimit.value = "";
  showLaneLimit();
});

find("#lanes tbody").addEventListener("click", ({target}) => {
  if (!(target instanceof HTMLButtonElement)) return;
  followsCulprit = false;
  if (laneChoice.value !== target.value) {
    laneChoice.value = target.value;
    laneChoice.dispatchEvent(new Event("change"));
  }
  laneLimit.focus();
});
