// All sources, worst first and those that have gone last: as an overview of their own, or as a strip above
// the one that is shown.
import {DEFAULT_SPAN_MS, linkTo} from "./address.js";
import {find, setAttributes, setRows, setTexts} from "./dom.js";
import {SECOND_MS, counted, moment} from "./format.js";
import {KINDS} from "./phrases.js";
import {VERDICTS, isTrouble, worstFirst} from "./verdicts.js";

/** @param {Api.ListedSource} source */
function cardOfWatched(source) {
  return {...source, title: VERDICTS[source.verdict].title, href: linkTo({source: source.name})};
}

/**
 * Leads to its last minutes, where the cause of its end is most likely to be.
 * @param {Api.RecordedSource} source
 */
function cardOfGone({name, kind, last_ms}) {
  const range = {fromMs: last_ms - DEFAULT_SPAN_MS, toMs: last_ms + 5 * SECOND_MS};
  const summary = `Last seen at ${moment(last_ms)}.`;
  const href = linkTo({source: name, range});
  return {name, kind, pid: null, verdict: "unknown", summary, title: "Gone", href};
}

/**
 * @param {Api.ListedSource[]} watched
 * @param {Api.RecordedSource[]} recorded
 * @param {?string} shown Null for the overview.
 */
export function showSources(watched, recorded, shown) {
  const gone = recorded.filter(({name}) => !watched.some(source => source.name === name));
  const cards = [...worstFirst(watched).map(cardOfWatched), ...gone.map(cardOfGone)];
  const nav = find("#sources");
  nav.hidden = watched.length === 1 && cards.length === 1 && cards[0].name === shown;
  setAttributes(find(".all", nav), {href: linkTo({}), hidden: watched.length === 1});
  setTexts(nav, {"h1": describeAll(watched)});
  setRows(find("ul", nav), "#source-template", cards, (row, card) => {
    const {name, kind, pid, verdict, summary, title, href} = card;
    const process = pid === null ? KINDS[kind] : `${KINDS[kind]}, PID ${pid}`;
    setAttributes(find("a", row), {href, "data-verdict": verdict, "aria-current": name === shown});
    setTexts(row, {".name": name, ".kind": process, ".what": title, ".summary": summary});
  }, card => card.name);
}

/** @param {Api.ListedSource[]} sources */
export function describeAll(sources) {
  if (sources.length === 0) return "Nothing to watch now";
  const all = counted(sources.length, "source");
  const troubled = sources.filter(({verdict}) => isTrouble(verdict)).length;
  const unknown = sources.filter(({verdict}) => verdict === "unknown").length;
  if (troubled > 0) return `Trouble in ${troubled} of ${all}`;
  return unknown > 0 ? `No verdict for ${unknown} of ${all}` : `All ${all} are healthy`;
}
