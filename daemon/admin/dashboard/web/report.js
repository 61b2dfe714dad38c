// Takes the place of main.js in a report file: the same page, over the data that the file holds.
import {readAddress} from "./address.js";
import {find, setFacts, setTexts} from "./dom.js";
import {MINUTE_MS, fullMoment} from "./format.js";
import {KINDS, stacksOfEpisode} from "./phrases.js";
import {showScene} from "./scene.js";
import {periodAround, stretchOfEpisode, stretchOfHistory} from "./stretch.js";
import {followAddress} from "./theme.js";

/** @type {Api.Report} */
const report = JSON.parse(find("#report").textContent || "");
const {history, source} = report;

/** @returns {Period} All that the file has samples or events of. */
function periodKept() {
  const episodeEnds = report.episode ? Object.values(periodAround(report.episode)) : [];
  const times = [...history.samples.time_ms, ...history.events.map(({time_ms}) => time_ms), ...episodeEnds];
  if (times.length < 2) return {fromMs: report.generated_ms - MINUTE_MS, toMs: report.generated_ms};
  return {fromMs: Math.min(...times), toMs: Math.max(...times)};
}

/**
 * @param {Address} address
 * @returns {Scene}
 */
function sceneAt(address) {
  const others = history.episodes.filter(({id}) => !report.episode || id !== report.episode.id);
  const episodes = [...others, ...report.episode ? [report.episode] : []].sort((a, b) => a.id - b.id);
  const episode = episodes.find(({id}) => id === address.episode) || (address.range ? null : report.episode);
  const kept = periodKept();
  const recorded = stretchOfHistory({...history, episodes}, address.range || kept);
  return {
    address: {...address, source: source.name},
    status: null,
    episode,
    stretch: episode ? stretchOfEpisode(episode, recorded, address.range) : recorded,
    stacks: stacksOfEpisode(episode),
    episodes,
    kept,
  };
}

document.body.dataset.link = "report";
setTexts(document, {".link": `Report of ${fullMoment(report.generated_ms)}`, "#past a": "Reset view"});
setFacts(find("#masthead dl"), {[KINDS[source.kind]]: source.name, "poolwatch": report.version});
followAddress(() => {
  const address = readAddress();
  find("#past a").hidden = address.episode === null && address.range === null;
  showScene(sceneAt(address));
});
