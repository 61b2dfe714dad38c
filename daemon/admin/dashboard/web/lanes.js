// The table of lanes.
import {find, findField, setAttributes, setRows, setText, setTexts} from "./dom.js";
import {count, duration, figure} from "./format.js";

/** With a longer name, each gets a line above its figures. None is cut, as they may differ anywhere. */
const MOST_LETTERS_BESIDE_FIGURES = 24;

const section = find("#lanes");
const search = findField("search", section);
/** @type {?Api.Status} */
let shown = null;

/** @param {Api.Lane} lane */
function isBusy(lane) {
  return lane.running + lane.blocked + lane.queued + (lane.completed_per_second || 0) > 0;
}

/** @param {Api.Lane} lane */
function describeLimit(lane) {
  if (!lane.limit) return "none";
  if (lane.limit_is_shared) return `${count(lane.limit)} shared`;
  return lane.limit === lane.max_concurrency ? count(lane.limit) : `${count(lane.limit)} auto`;
}

/**
 * @param {HTMLElement} row
 * @param {Api.Lane} lane
 */
function showFigures(row, lane) {
  /** @type {[string, Api.Figure, (value: number) => string][]} */
  const figures = [
    [".running", lane.running, count],
    [".blocked", lane.blocked, count],
    [".queued", lane.queued, count],
    [".oldest", lane.oldest_queued_ms || null, duration],
    [".rate", lane.completed_per_second, count],
    [".limit button", lane.limit, () => describeLimit(lane)],
  ];
  for (const [selector, value, format] of figures) {
    const cell = find(selector, row);
    setText(cell, figure(value, format));
    cell.classList.toggle("zero", !value);
  }
}

/**
 * The culprit, those that their limit holds back, the busy ones, the rest.
 * @param {Api.Status} status
 */
function rankedLanes({lanes, culprit}) {
  // Few ranks and a stable sort: ordering by the figures would shuffle the rows every second.
  const rank = (/** @type {Api.Lane} */ lane) => (
    [culprit !== null && culprit.lane === lane.name, lane.held_by_limit, isBusy(lane), true].indexOf(true));
  return [...lanes].sort((a, b) => rank(a) - rank(b));
}

/** @param {?Api.Status} status */
export function showLanes(status) {
  shown = status;
  section.hidden = !status || status.lanes.length === 0;
  if (!status) return;
  const terms = search.value.toLowerCase().split(/\s+/);
  const found = rankedLanes(status)
    .filter(({name}) => terms.every(term => name.toLowerCase().includes(term)));
  const held = status.lanes.filter(lane => lane.held_by_limit).length;
  const total = `${search.value ? `${found.length} of ` : ""}${status.lanes.length}`;
  setTexts(section, {".note": held > 0 ? `${total}, ${held} held by a limit` : total});
  const hasLongName = status.lanes.some(({name}) => name.length > MOST_LETTERS_BESIDE_FIGURES);
  section.classList.toggle("long-names", hasLongName);

  setRows(find("tbody", section), "#lane-template", found, (row, lane) => {
    setTexts(row, {".name": lane.name, ".origin": lane.origin});
    setAttributes(find("button", row), {value: lane.name, disabled: status.kind !== "pool"});
    showFigures(row, lane);
    row.classList.toggle("quiet", !isBusy(lane));
    row.classList.toggle("held", lane.held_by_limit);
    const isCulprit = status.culprit !== null && status.culprit.lane === lane.name;
    setAttributes(row, {"data-verdict": isCulprit ? status.verdict : lane.held_by_limit && "lane_limited"});
  }, lane => lane.name);
}

search.addEventListener("input", () => showLanes(shown));
