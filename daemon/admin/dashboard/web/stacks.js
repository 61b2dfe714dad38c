// Where the threads are: one row for each group, which opens to its frames.
import {find, setAttributes, setFacts, setRows, setText, setTexts} from "./dom.js";
import {count} from "./format.js";
import {describeSite, factsOfGroup, idleLast, isIdle, lineOf, marksOf} from "./phrases.js";

const section = find("#stacks");
/** @type {?number} */
let shownEpisode = null;

/**
 * @param {HTMLElement} row
 * @param {Api.StackGroup} group
 */
function showGroup(row, group) {
  const {count: threads, lane, site, waits_for, frames} = group;
  const marks = marksOf(group);
  const ownFrame = describeSite(site);
  row.classList.toggle("blocked", waits_for !== null && marks.length === 0);
  // With no frame of the user's own, the lane says more than the innermost one, which is often "syscall".
  const title = isIdle(group) ? "Idle" : ownFrame || lane || describeSite(frames[0]) || "No frames";
  setTexts(row, {".count": count(threads), ".site": title});
  setRows(find(".marks", row), "#mark-template", marks, setText);
  setFacts(find("dl", row), {"Lane": ownFrame && lane || "", ...factsOfGroup(group)});
  setRows(find(".frames", row), "#frame-template", frames, (item, frame) => {
    setTexts(item, {".function": frame.function, ".line": lineOf(frame)});
    item.classList.toggle("own", describeSite(frame) === ownFrame);
  });
}

/** @param {Scene} scene */
export function showStacks({address, stacks, status}) {
  section.hidden = !stacks;
  if (!stacks) return;
  setTexts(section, {".note": stacks.note});
  find("button", section).hidden = !status;
  const list = find(".scroller", section);
  const isNew = list.children.length === 0 || shownEpisode !== address.episode;
  shownEpisode = address.episode;
  setRows(list, "#stack-template", idleLast(stacks.groups), showGroup,
    ({lane, site, waits_for, thread}) => [lane, site, waits_for && waits_for.kind, thread]);
  const hasRoom = !status || status.lanes.length === 0;
  if (isNew && hasRoom && stacks.groups.length > 0) setAttributes(find("details", list), {open: ""});
}
