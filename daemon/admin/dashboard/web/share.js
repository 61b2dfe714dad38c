// Handing a scene to a colleague: as a report file, or as Markdown.
import {addressOfEpisode, linkTo} from "./address.js";
import {PAGE_URL, urlOf} from "./api.js";
import {find, setAttributes, setText} from "./dom.js";
import {markdownOf} from "./markdown.js";

const CONFIRMATION_MS = 2000;

const button = find("#copy");
const label = button.textContent || "";
const isReport = document.querySelector("#report") !== null;
/** @type {?Scene} */
let shown = null;

/** @param {Scene} scene */
export function offerSharing(scene) {
  shown = scene;
  if (isReport) return;
  const {address: {source}, episode, stretch} = scene;
  const [from, to] = [Math.max(0, stretch.fromMs), stretch.toMs];
  setAttributes(find("#download"), {
    href: urlOf("report", episode ? {source, episode: episode.id} : {source, from, to})});
  setAttributes(find("#episodes header a"), {href: urlOf("episodes", {source})});
}

/**
 * A link that will show the same tomorrow, which that of a live view would not.
 * @param {Scene} scene
 */
function lastingLink({address, status, episode, stretch}) {
  const ongoing = status && stretch.episodes.find(each => each.ongoing);
  const linked = ongoing || episode;
  const view = {...addressOfEpisode(linked), range: linked ? address.range : stretch};
  return PAGE_URL + linkTo({...view, source: address.source}, "");
}

/**
 * navigator.clipboard does not exist on plain HTTP, which is how most admin ports are reached.
 * @param {string} text
 */
function copy(text) {
  const area = Object.assign(document.createElement("textarea"), {value: text, className: "unseen"});
  button.after(area);
  area.select();
  const isCopied = document.execCommand("copy");
  area.remove();
  button.focus();
  return isCopied;
}

button.addEventListener("click", () => {
  if (!shown) return;
  setText(button, copy(markdownOf(shown, isReport ? "" : lastingLink(shown))) ? "Copied" : "Could not copy");
  setTimeout(() => setText(button, label), CONFIRMATION_MS);
});
