// Asks the daemon once a second for what the URL names, and shows what it says or that it says nothing.
import {readAddress} from "./address.js";
import {getRecorded, getSources, getStatus, nullIfMissing} from "./api.js";
import {find} from "./dom.js";
import {addressOfEnding, showsEnd} from "./ended.js";
import {Feed, slowTick} from "./feed.js";
import {fullMoment} from "./format.js";
import {LastAnswer} from "./last_answer.js";
import {showDaemon, showLost, showPredecessor, showSourceFacts} from "./masthead.js";
import {showScene} from "./scene.js";
import {describeAll, showSources} from "./sources.js";
import {withoutEmptyStart} from "./stretch.js";
import {followAddress} from "./theme.js";

const REFRESH_MS = 1000;

/** @type {?Feed} */
let feed = null;
/** Counts the refreshes, so that an answer that comes after the reader has moved on is dropped. */
let newestRefresh = 0;
/** @type {LastAnswer<Api.RecordedSource[]>} */
const recorded = new LastAnswer();

/**
 * A source that has ended has no present, so its end takes the place of that.
 * @param {Feed} used
 * @param {Address} address
 * @param {?Api.Status} status
 * @param {Api.EndedSource[]} endings Of this source, newest first.
 * @returns {Promise<Scene>}
 */
async function sceneOf(used, address, status, endings) {
  const isPresent = address.episode === null && address.range === null;
  const [last] = endings;
  if (isPresent && !status && last) {
    const scene = await used.scene({...address, ...addressOfEnding(last, address.spanMs)}, null);
    const stretch = scene.episode ? scene.stretch : withoutEmptyStart(scene.stretch);
    return {...scene, ending: last, stretch};
  }
  const scene = await used.scene(address, status);
  return isPresent ? {...scene, predecessor: endings.find(({in_trouble}) => in_trouble)}
    : {...scene, ending: endings.find(ending => showsEnd(address, ending))};
}

/**
 * @param {Address} address
 * @returns {Promise<{listed: Api.Sources, status: ?Api.Status, scene: ?Scene, missing: string}>}
 */
async function ask(address) {
  const listed = await getSources();
  const {sources, ended} = listed;
  const names = new Set([...sources, ...ended].map(({name}) => name));
  const [first = null] = names;
  const source = address.source === null ? first : address.source;
  if (source === null) return {listed, status: null, scene: null, missing: ""};
  const isWatched = sources.some(({name}) => name === source);
  const status = isWatched ? await getStatus(source).catch(nullIfMissing) : null;
  const namesNothing = address.source === null && address.episode === null && address.range === null;
  if (namesNothing && names.size > 1) return {listed, status, scene: null, missing: ""};

  const used = feed = feed && feed.leadsUpTo(source, status) ? feed : new Feed(source, status);
  const endings = ended.filter(({name}) => name === source);
  const scene = await sceneOf(used, address, status, endings).catch(nullIfMissing);
  if (scene) return {listed, status, scene, missing: ""};
  const instead = status && await used.scene({...address, episode: null}, status).catch(nullIfMissing);
  const began = address.beganMs === null ? "" : ` of ${fullMoment(address.beganMs)}`;
  const missing = instead
    ? `Episode ${address.episode}${began} is not kept. Without --state-dir, episodes end with the daemon.`
    : `Nothing of “${source}” is kept here under this link.`;
  return {listed, status, scene: instead, missing};
}

/** @param {[Awaited<ReturnType<typeof ask>>, ?Api.RecordedSource[]]} answers */
function show([{listed, status, scene, missing}, inRecording]) {
  const source = scene && scene.address.source;
  showDaemon(status, missing);
  showSourceFacts(source, status, listed.ended.find(({name, replaced}) => name === source && !replaced));
  showPredecessor(scene && scene.predecessor);
  showSources(listed, inRecording || [], scene);
  if (scene) {
    showScene(scene);
  } else {
    document.body.dataset.view = "overview";
    document.title = `${describeAll(listed)} · poolwatch`;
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
