// All sources, worst first and those that have gone last: as an overview of their own, or as a strip above
// the one that is shown.
import {DEFAULT_SPAN_MS, linkTo} from "./address.js";
import {find, setAttributes, setRows, setTexts} from "./dom.js";
import {addressOfEnding, describeCalmEnd, headlineOfEnding} from "./ended.js";
import {SECOND_MS, counted, moment} from "./format.js";
import {KINDS, describePod} from "./phrases.js";
import {VERDICTS, isTrouble, worstFirst} from "./verdicts.js";

/**
 * @typedef {object} Card
 * @property {string} name
 * @property {string} process
 * @property {Api.Verdict} tone
 * @property {string} title
 * @property {string} summary
 * @property {string} href
 * @property {?number} endedMs Null while it is watched.
 */

/** @param {Api.ListedSource} source */
function describeProcess({kind, pid, identity}) {
  const pod = describePod(identity);
  const place = pod ? `pod ${pod}` : identity.workload;
  return [KINDS[kind], pid !== null && `PID ${pid}`, place].filter(Boolean).join(", ");
}

/**
 * @param {Api.ListedSource} source
 * @returns {Card}
 */
function cardOfWatched(source) {
  const {name, verdict, summary} = source;
  const href = linkTo({source: name});
  const {title} = VERDICTS[verdict];
  return {name, process: describeProcess(source), tone: verdict, title, summary, href, endedMs: null};
}

/**
 * @param {Api.EndedSource} ending
 * @returns {Card}
 */
function cardOfEnded(ending) {
  const {name, replaced, in_trouble, episode, ended_ms} = ending;
  const {tone, title, meaning} = headlineOfEnding(ending);
  const state = in_trouble ? (episode || ending).summary : describeCalmEnd(ending);
  const summary = `${meaning}${replaced ? ", and was restarted" : ""}. ${state}`;
  const href = linkTo(replaced ? addressOfEnding(ending, DEFAULT_SPAN_MS) : {source: name});
  return {name, process: describeProcess(ending), tone, title, summary, href, endedMs: ended_ms};
}

/**
 * Leads to its last minutes, where the cause of its end is most likely to be.
 * @param {Api.RecordedSource} source
 * @returns {Card}
 */
function cardOfGone({name, kind, last_ms}) {
  const range = {fromMs: last_ms - DEFAULT_SPAN_MS, toMs: last_ms + 5 * SECOND_MS};
  const summary = `Last seen at ${moment(last_ms)}.`;
  const href = linkTo({source: name, range});
  return {name, process: KINDS[kind], tone: "unknown", title: "Gone", summary, href, endedMs: last_ms};
}

/**
 * @param {Api.Sources} listed
 * @param {Api.RecordedSource[]} recorded
 * @param {?Scene} scene Null for the overview.
 */
export function showSources(listed, recorded, scene) {
  const {sources, ended} = listed;
  const gone = recorded.filter(({name}) => ![...sources, ...ended].some(source => source.name === name));
  const cards = [
    ...ended.filter(({in_trouble}) => in_trouble).map(cardOfEnded),
    ...worstFirst(sources).map(cardOfWatched),
    ...ended.filter(({in_trouble}) => !in_trouble).map(cardOfEnded),
    ...gone.map(cardOfGone),
  ];
  const shown = scene && cards.find(({name, endedMs}) => name === scene.address.source &&
    endedMs === (scene.ending ? scene.ending.ended_ms : null));
  const current = shown || scene && cards.find(({name}) => name === scene.address.source);
  const names = new Set([...sources, ...ended].map(({name}) => name));
  const nav = find("#sources");
  nav.hidden = names.size === 1 && cards.length === 1 && cards[0] === current;
  setAttributes(find(".all", nav), {href: linkTo({}), hidden: names.size === 1});
  setTexts(nav, {"h1": describeAll(listed)});
  setRows(find("ul", nav), "#source-template", cards, (row, card) => {
    const {name, process, tone, summary, title, href, endedMs} = card;
    setAttributes(find("a", row), {href, "data-verdict": tone, "aria-current": card === current});
    find("a", row).classList.toggle("ended", endedMs !== null);
    setTexts(row, {".name": name, ".kind": process, ".what": title, ".summary": summary});
  }, card => [card.name, card.endedMs]);
}

/**
 * @param {Api.ListedSource[]} sources
 * @param {boolean} areAll Whether there are no others to speak of.
 */
function describeWatched(sources, areAll) {
  if (sources.length === 0) return "Nothing to watch now";
  const all = counted(sources.length, "source");
  const troubled = sources.filter(({verdict}) => isTrouble(verdict)).length;
  const unknown = sources.filter(({verdict}) => verdict === "unknown").length;
  if (troubled > 0) return `Trouble in ${troubled} of ${all}`;
  if (unknown > 0) return `No verdict for ${unknown} of ${all}`;
  return sources.length === 1 ? "1 source is healthy" : `${areAll ? "All " : ""}${all} are healthy`;
}

/**
 * The worst news comes first, since a tab shows only the start.
 * @param {Api.Sources} listed
 */
export function describeAll({sources, ended}) {
  const inTrouble = ended.filter(({in_trouble}) => in_trouble).length;
  const calm = ended.length - inTrouble;
  return [
    inTrouble > 0 && `${counted(inTrouble, "source")} ended in trouble`,
    describeWatched(sources, ended.length === 0),
    calm > 0 && `${calm}${inTrouble > 0 ? " more" : ""} ended`,
  ].filter(Boolean).join(" · ");
}
