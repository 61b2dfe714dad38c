// Asks the daemon once a second, and shows what it says or that it says nothing.
import {getStatus} from "./api.js";
import {Charts} from "./charts.js";
import {find, setTexts} from "./dom.js";
import {showAdjustments, showEpisodes} from "./events.js";
import {clock} from "./format.js";
import {History} from "./history.js";
import {showLanes} from "./lanes.js";
import {showLimits} from "./limits.js";
import {showVerdict} from "./verdict.js";

const REFRESH_MS = 1000;

const history = new History();
const charts = new Charts(history);
let lastAnswerMs = 0;

/** @param {import("./api.js").Status} status */
function showLive(status) {
  lastAnswerMs = status.time_ms;
  document.body.dataset.link = "live";
  setTexts(document, {".link": `Live ${clock(status.time_ms)}`});
  showVerdict(status);
  showLanes(status);
  showEpisodes(history.episodes);
  showAdjustments(status.adjustments);
  showLimits(status);
  charts.draw();
}

/** Leaves the last answer on the page, marked as old. */
function showLost() {
  const age = lastAnswerMs > 0 ? `This is how it stood at ${clock(lastAnswerMs)}. ` : "";
  document.body.dataset.link = "lost";
  document.title = "No answer · poolwatch";
  setTexts(document, {".link": "No answer", "#lost .detail": `${age}The page keeps trying.`});
}

/** Resolves to null if the daemon does not answer. */
async function ask() {
  try {
    const status = await getStatus();
    await history.catchUp(status);
    return status;
  } catch (error) {
    return null;
  }
}

/** Waits for each answer before it asks again, so that a slow daemon gets no backlog from us. */
async function refresh() {
  const status = await ask();
  setTimeout(refresh, REFRESH_MS);
  if (status) showLive(status);
  else showLost();
}

/** The choice is kept in the address, so that a wall screen can be given one: /#dark. */
function offerThemes() {
  const choice = /** @type {HTMLSelectElement} */ (find("#theme"));
  const follow = () => {
    choice.value = ["#light", "#dark"].includes(location.hash) ? location.hash.slice(1) : "";
    document.documentElement.style.colorScheme = choice.value;
    charts.draw();
  };
  choice.addEventListener("change", () => location.replace(`#${choice.value}`));
  addEventListener("hashchange", follow);
  follow();
}

offerThemes();
refresh();
