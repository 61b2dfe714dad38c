// The lists of episodes, of changes and of adjustments, newest first.
import {addressOfEpisode, linkTo} from "./address.js";
import {find, setAttributes, setRows, setTexts} from "./dom.js";
import {clock, count, moment, words} from "./format.js";
import {describeLength, describeSite, lineOf} from "./phrases.js";
import {VERDICTS} from "./verdicts.js";

/** @param {Scene} scene */
export function showEpisodes({address: {source, spanMs}, episodes, episode: open}) {
  setRows(find("#episodes ol"), "#episode-template", [...episodes].reverse(), (row, episode) => {
    const {lane = null, site = null, origin = ""} = episode.culprit || {};
    setAttributes(find("a", row), {
      "href": linkTo({source, spanMs, ...addressOfEpisode(episode)}),
      "title": episode.summary,
      "data-verdict": episode.verdict,
      "aria-current": open !== null && open.id === episode.id,
    });
    setTexts(row, {
      "time": moment(episode.start_ms),
      ".what": VERDICTS[episode.verdict].title,
      ".length": describeLength(episode),
      ".lane": lane || "",
      ".line": lineOf(site) || describeSite(site) || origin,
    });
  }, episode => episode.id);
}

/** @param {Scene} scene */
export function showChanges({stretch: {events}}) {
  find("#changes").hidden = events.length === 0;
  setRows(find("#changes ol"), "#change-template", [...events].reverse(), (row, event) => {
    setTexts(row, {"time": moment(event.time_ms), ".what": event.text});
  });
}

/** @param {Api.Adjustment[]} adjustments */
export function showAdjustments(adjustments) {
  const level = (/** @type {number} */ value) => value > 0 ? count(value) : "none";
  find("#adjustments").hidden = adjustments.length === 0;
  const newestFirst = [...adjustments].reverse();
  setRows(find("#adjustments tbody"), "#adjustment-template", newestFirst, (row, adjustment) => {
    setTexts(row, {
      "time": clock(adjustment.time_ms),
      ".what": words(adjustment.reason),
      ".subject": adjustment.lane === null ? "" : `of ${adjustment.lane}`,
      ".change": `${level(adjustment.from)} → ${level(adjustment.to)}`,
    });
  });
}
