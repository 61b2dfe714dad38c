// Puts a scene on the page. The live page and a report file share this.
import {linkTo} from "./address.js";
import {Charts} from "./charts.js";
import {find, setAttributes, setTexts} from "./dom.js";
import {showAdjustments, showChanges, showEpisodes} from "./events.js";
import {clock, exactDuration, fullPeriod} from "./format.js";
import {showLanes} from "./lanes.js";
import {showLimits} from "./limits.js";
import {describeLength} from "./phrases.js";
import {showRange} from "./range.js";
import {showRelief} from "./relief.js";
import {showResources} from "./resources.js";
import {showCollector, showRoutes} from "./runtime.js";
import {offerSharing} from "./share.js";
import {showStacks} from "./stacks.js";
import {holdHeights} from "./steady.js";
import {eventAfter, periodOf} from "./stretch.js";
import {headlineOf, showVerdict} from "./verdict.js";

const charts = new Charts();
/** @type {?number} */
let openedEpisode = null;

/**
 * @param {Api.Episode} episode
 * @param {Api.Event[]} events
 */
function describeCutOff(episode, events) {
  const next = eventAfter(episode, events);
  return next && next.kind === "stop" ? `${next.text} at ${clock(next.time_ms)}.`
    : "Its recording stopped before it ended.";
}

/**
 * Says which time is shown, so that the past is never taken for now.
 * @param {Scene} scene
 */
function showPast({address: {source, spanMs}, status, episode, stretch}) {
  const bar = find("#past");
  bar.hidden = status !== null;
  setAttributes(find("a", bar), {href: linkTo({source, spanMs})});
  setTexts(bar, {
    "strong": episode ? `Episode ${episode.id}` : "Range",
    ".when": episode
      ? `${fullPeriod(periodOf(episode))} · ${describeLength(episode)}`
      : `${fullPeriod(stretch)} · ${exactDuration(stretch.toMs - stretch.fromMs)}`,
    ".note": episode && episode.cut_off ? describeCutOff(episode, stretch.events) : "",
  });
}

/** @param {Scene} scene */
export function showScene(scene) {
  const {address, status, episode, ending, predecessor} = scene;
  const when = status || ending ? "" : episode ? `Episode ${episode.id}: ` : "Range: ";
  const restart = predecessor ? ", after a restart" : "";
  document.title = `${when}${headlineOf(scene).title}${restart} · ${address.source} · poolwatch`;
  document.body.dataset.view = "source";
  showPast(scene);
  showVerdict(scene);
  showStacks(scene);
  showCollector(scene);
  showResources(scene);
  showRoutes(scene);
  showLanes(status);
  showLimits(scene);
  showRelief(scene);
  showEpisodes(scene);
  showChanges(scene);
  showAdjustments(status ? status.adjustments : []);
  showRange(scene);
  offerSharing(scene);
  holdHeights(scene);
  // Last, since the other cards decide how much room the charts have.
  charts.show(scene);
  // The list of episodes may be a screen below the verdict that a click in it opens.
  if (episode && episode.id !== openedEpisode) scrollTo(0, 0);
  openedEpisode = episode && episode.id;
}
