// All sources, worst first: as an overview of their own, or as a strip above the one that is shown.
import {linkTo} from "./address.js";
import {find, setAttributes, setRows, setTexts} from "./dom.js";
import {counted} from "./format.js";
import {KINDS} from "./phrases.js";
import {VERDICTS, isTrouble, worstFirst} from "./verdicts.js";

/**
 * @param {Api.ListedSource[]} sources
 * @param {?string} shown Null for the overview.
 */
export function showSources(sources, shown) {
  const nav = find("#sources");
  nav.hidden = sources.length === 1 && sources[0].name === shown;
  setAttributes(find(".all", nav), {href: linkTo({})});
  setTexts(nav, {"h1": describeAll(sources)});
  setRows(find("ul", nav), "#source-template", worstFirst(sources), (row, {name, kind, verdict, summary}) => {
    setAttributes(find("a", row), {
      "href": linkTo({source: name}), "data-verdict": verdict, "aria-current": name === shown});
    setTexts(row, {
      ".name": name, ".kind": KINDS[kind], ".what": VERDICTS[verdict].title, ".summary": summary});
  }, source => source.name);
}

/** @param {Api.ListedSource[]} sources */
export function describeAll(sources) {
  if (sources.length === 0) return "Nothing to watch yet";
  const all = counted(sources.length, "source");
  const troubled = sources.filter(({verdict}) => isTrouble(verdict)).length;
  const unknown = sources.filter(({verdict}) => verdict === "unknown").length;
  if (troubled > 0) return `Trouble in ${troubled} of ${all}`;
  return unknown > 0 ? `No verdict for ${unknown} of ${all}` : `All ${all} are healthy`;
}
