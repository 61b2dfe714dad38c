// The table of lanes.
import {find, setRows, setText, setTexts} from "./dom.js";
import {count, duration} from "./format.js";

/** @typedef {import("./api.js").Lane} Lane */

/** @param {Lane} lane */
function isBusy(lane) {
  return lane.running + lane.blocked + lane.queued + lane.completed_per_second > 0;
}

/** @param {Lane} lane */
function describeLimit(lane) {
  if (lane.limit === 0) return "none";
  return lane.limit === lane.max_concurrency ? count(lane.limit) : `${count(lane.limit)} auto`;
}

/**
 * @param {HTMLElement} row
 * @param {Lane} lane
 */
function showFigures(row, lane) {
  /** @type {[string, number, (value: number) => string][]} */
  const figures = [
    [".running", lane.running, count],
    [".blocked", lane.blocked, count],
    [".queued", lane.queued, count],
    [".oldest", lane.oldest_queued_ms, ms => ms > 0 ? duration(ms) : "–"],
    [".rate", lane.completed_per_second, count],
    [".limit", lane.limit, () => describeLimit(lane)],
  ];
  for (const [selector, value, format] of figures) {
    const cell = find(selector, row);
    setText(cell, format(value));
    cell.classList.toggle("zero", value === 0);
  }
  find(".limit", row).classList.toggle("held", lane.held_by_limit);
}

/** @param {import("./api.js").Status} status */
export function showLanes({lanes, culprit, verdict}) {
  const isCulprit = (/** @type {Lane} */ lane) => culprit !== null && culprit.lane === lane.name;
  // Three ranks and a stable sort: ordering by the figures would shuffle the rows every second.
  const rank = (/** @type {Lane} */ lane) => isCulprit(lane) ? 0 : isBusy(lane) ? 1 : 2;
  const ranked = [...lanes].sort((a, b) => rank(a) - rank(b));

  setRows(find("#lanes tbody"), "#lane-template", ranked, (row, lane) => {
    setTexts(row, {".name": lane.name, ".origin": lane.origin});
    showFigures(row, lane);
    row.classList.toggle("quiet", !isBusy(lane));
    if (isCulprit(lane)) row.dataset.verdict = verdict;
    else delete row.dataset.verdict;
  });
}
