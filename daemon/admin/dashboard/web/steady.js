// Cards whose text changes every second may grow but not shrink, so that what is under them holds still
// for a reader who is about to click it.
import {find} from "./dom.js";

const cards = ["#verdict", "#stacks", "#resources", "#routes"].map(selector => find(selector));
let heldFor = "";

/** Lets the cards take the height of what they hold now. */
function release() {
  for (const card of cards) card.style.minHeight = "";
}

/** @param {Scene} scene One with another address or verdict starts afresh. */
export function holdHeights({address, status}) {
  const view = JSON.stringify([address, status && status.verdict]);
  if (view !== heldFor) release();
  heldFor = view;
  for (const card of cards) card.style.minHeight = `${card.getBoundingClientRect().height}px`;
}

addEventListener("resize", release);
find("#stacks").addEventListener("click", () => find("#stacks").style.minHeight = "");
