// The limits form. Limits in force are placeholders, so an update never touches what is being typed.
import {putLimits} from "./api.js";
import {find, setRows, setText} from "./dom.js";

const form = find("#limits form");
const field = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (find(`[name=${name}]`, form));
const minThreads = field("min_threads");
const maxThreads = field("max_threads");
const laneChoice = field("lane");
const laneLimit = field("lane_limit");

/** @returns {import("./api.js").Limits} */
function typedLimits() {
  return {
    ...minThreads.value && {min_threads: minThreads.valueAsNumber},
    ...maxThreads.value && {max_threads: maxThreads.valueAsNumber},
    ...laneLimit.value && {lanes: {[laneChoice.value]: laneLimit.valueAsNumber}},
  };
}

/**
 * @param {string} text
 * @param {{refused: boolean}} outcome
 */
function report(text, {refused}) {
  const output = find("output", form);
  setText(output, text);
  output.classList.toggle("refused", refused);
}

/** Sends what was typed, and keeps it in the form unless the daemon took it. */
async function apply() {
  const limits = typedLimits();
  if (Object.keys(limits).length === 0) {
    report("Type a new limit first.", {refused: true});
    return;
  }
  const laneChange = limits.lanes ? `, ${laneChoice.value} limit ${laneLimit.valueAsNumber || "none"}` : "";
  try {
    const applied = await putLimits(limits, field("token").value.trim());
    report(`Applied: min ${applied.min_threads}, max ${applied.max_threads}${laneChange}.`, {refused: false});
    for (const input of [minThreads, maxThreads, laneLimit]) input.value = "";
  } catch (error) {
    const {name, message} = /** @type {Error} */ (error);
    // Only a refusal is a plain Error. Without an answer, the change may or may not have been made.
    report(name === "Error" ? `Nothing changed: ${message}` : "The daemon did not answer.", {refused: true});
  }
}

/** @param {import("./api.js").Status} status */
export function showLimits({limits, lanes}) {
  setRows(laneChoice, "#option-template", lanes, (option, lane) => {
    // The value is set too, since an option's text loses its line breaks and repeated spaces.
    if (option.getAttribute("value") !== lane.name) option.setAttribute("value", lane.name);
    setText(option, lane.name);
  });
  const chosen = lanes.find(lane => lane.name === laneChoice.value);
  minThreads.placeholder = String(limits.min_threads);
  maxThreads.placeholder = String(limits.max_threads);
  laneLimit.placeholder = String(chosen && chosen.max_concurrency || "none");
  find(".token", form).hidden = !limits.token_required;
}

form.addEventListener("submit", event => {
  event.preventDefault();
  apply();
});
