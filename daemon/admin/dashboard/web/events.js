// The lists of episodes and of thread adjustments, newest first.
import {find, setRows, setTexts} from "./dom.js";
import {clock, count, duration, words} from "./format.js";
import {VERDICTS} from "./verdict.js";

/** @param {import("./api.js").Episode[]} episodes */
export function showEpisodes(episodes) {
  setRows(find("#episodes ol"), "#episode-template", [...episodes].reverse(), (row, episode) => {
    row.dataset.verdict = episode.verdict;
    row.title = episode.summary;
    setTexts(row, {
      "time": clock(episode.start_ms),
      ".what": VERDICTS[episode.verdict].title,
      ".length": duration(episode.duration_ms) + (episode.ongoing ? " so far" : ""),
      ".lane": episode.culprit ? episode.culprit.lane : "",
    });
  });
}

/** @param {import("./api.js").Adjustment[]} adjustments */
export function showAdjustments(adjustments) {
  const level = (/** @type {number} */ value) => value > 0 ? count(value) : "none";
  setRows(find("#adjustments ol"), "#adjustment-template", [...adjustments].reverse(), (row, adjustment) => {
    setTexts(row, {
      "time": clock(adjustment.time_ms),
      ".what": words(adjustment.reason),
      ".change": `${level(adjustment.from)} → ${level(adjustment.to)}`,
      ".lane": adjustment.lane || "",
    });
  });
}
