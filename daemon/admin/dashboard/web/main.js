// Asks the daemon once a second for what the URL names, and shows what it says or that it says nothing.
import {readAddress} from "./address.js";
import {getRecorded, getSources, getStatus, nullIfMissing} from "./api.js";
import {find} from "./dom.js";
import {Feed, slowTick} from "./feed.js";
import {fullMoment} from "./format.js";
import {LastAnswer} from "./last_answer.js";
import {showDaemon, showLost, showSourceFacts} from "./masthead.js";
import {showScene} from "./scene.js";
import {describeAll, showSources} from "./sources.js";
import {followAddress} from "./theme.js";

const REFRESH_MS = 1000;

/** @type {?Feed} */
let feed = null;
/** Counts the refreshes, so that an answer that comes after the reader has moved on is dropped. */
let newestRefresh = 0;
/** @type {LastAnswer<Api.RecordedSource[]>} */
const recorded = new LastAnswer();

/**
 * @param {Address} address
 * @returns {Promise<{sources: Api.ListedSource[], status: ?Api.Status, scene: ?Scene, missing: string}>}
 */
async function ask(address) {
  const sources = await getSources();
  const first = sources.length > 0 ? sources[0].name : null;
  const source = address.source === null ? first : address.source;
  if (source === null) return {sources, status: null, scene: null, missing: ""};
  const isWatched = sources.some(({name}) => name === source);
  const status = isWatched ? await getStatus(source).catch(nullIfMissing) : null;
  const namesNothing = address.source === null && address.episode === null && address.range === null;
  if (namesNothing && sources.length > 1) return {sources, status, scene: null, missing: ""};

  const used = feed = feed && feed.leadsUpTo(source, status) ? feed : new Feed(source, status);
  const scene = await used.scene(address, status).catch(nullIfMissing);
  if (scene) return {sources, status, scene, missing: ""};
  const instead = status && await used.scene({...address, episode: null}, status).catch(nullIfMissing);
  const began = address.beganMs === null ? "" : ` of ${fullMoment(address.beganMs)}`;
  const missing = instead
    ? `Episode ${address.episode}${began} is not kept. Without --state-dir, episodes end with the daemon.`
    : `Nothing of “${source}” is kept here under this link.`;
  return {sources, status, scene: instead, missing};
}

/** @param {[Awaited<ReturnType<typeof ask>>, ?Api.RecordedSource[]]} answers */
function show([{sources, status, scene, missing}, inRecording]) {
  const source = scene && scene.address.source;
  showDaemon(status, missing);
  showSourceFacts(source, status);
  showSources(sources, inRecording || [], source);
  if (scene) {
    showScene(scene);
  } else {
    document.body.dataset.view = "overview";
    document.title = `${describeAll(sources)} · poolwatch`;
  }
}

/** Waits for each answer before it asks again, so that a slow daemon gets no backlog from us. */
async function refresh() {
  const thisRefresh = ++newestRefresh;
  const [outcome] = await Promise.allSettled([
    Promise.all([ask(readAddress()), recorded.ifSoon([slowTick(Date.now())], getRecorded)])]);
  if (thisRefresh !== newestRefresh) return;
  setTimeout(() => thisRefresh === newestRefresh && refresh(), REFRESH_MS);
  if (outcome.status === "fulfilled") {
    show(outcome.value);
  } else {
    // Whatever answers next may be another daemon.
    feed = null;
    showLost(outcome.reason);
  }
}

find("#stacks button").addEventListener("click", () => {
  if (feed) feed.stacksAskedMs = Date.now();
  refresh();
});
followAddress(refresh);
