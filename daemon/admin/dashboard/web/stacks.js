// Where the workers are: one row for each group, which opens to its frames.
import {find, setAttributes, setFacts, setRows, setTexts} from "./dom.js";
import {count} from "./format.js";
import {describeSite, factsOfWait, lineOf} from "./phrases.js";

const section = find("#stacks");
/** @type {?number} */
let shownEpisode = null;

/**
 * @param {HTMLElement} row
 * @param {Api.StackGroup} group
 */
function showGroup(row, {count: workers, lane, site, waits_for, frames}) {
  const ownFrame = describeSite(site);
  row.classList.toggle("blocked", Boolean(waits_for));
  // With no frame of the user's own, the lane says more than the innermost one, which is often "syscall".
  const title = ownFrame || lane || describeSite(frames[0]) || "No frames";
  setTexts(row, {".count": count(workers), ".site": title});
  setFacts(find("dl", row), {"Lane": ownFrame && lane || "", ...factsOfWait(waits_for)});
  setRows(find(".frames", row), "#frame-template", frames, (item, frame) => {
    setTexts(item, {".function": frame.function, ".line": lineOf(frame)});
    item.classList.toggle("own", describeSite(frame) === ownFrame);
  });
}

/** @param {Scene} scene */
export function showStacks({address, stacks, status}) {
  section.hidden = !stacks;
  if (!stacks) return;
  setTexts(section, {".note": status || stacks.groups.length > 0 ? stacks.note : "None were kept"});
  find("button", section).hidden = !status;
  const list = find(".scroller", section);
  const isNew = list.children.length === 0 || shownEpisode !== address.episode;
  shownEpisode = address.episode;
  setRows(list, "#stack-template", stacks.groups, showGroup,
    ({lane, site, waits_for}) => [lane, site, waits_for && waits_for.kind]);
  const hasRoom = !status || status.lanes.length === 0;
  if (isNew && hasRoom && stacks.groups.length > 0) setAttributes(find("details", list), {open: ""});
}
