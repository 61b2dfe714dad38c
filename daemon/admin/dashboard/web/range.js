// Choosing the time that is shown: the spans up to now, zooming, and a range that is typed.
import {addressOfEpisode, goTo, linkTo} from "./address.js";
import {find, findField, setAttributes, setRows, setText, setTexts} from "./dom.js";
import {DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, duration, zoneOffsetMs} from "./format.js";
import {overlapMs, periodOf} from "./stretch.js";

const SPANS = [
  {label: "1 min", spanMs: MINUTE_MS}, {label: "5 min", spanMs: 5 * MINUTE_MS},
  {label: "15 min", spanMs: 15 * MINUTE_MS}, {label: "1 h", spanMs: HOUR_MS},
  {label: "6 h", spanMs: 6 * HOUR_MS}, {label: "24 h", spanMs: DAY_MS},
];
/** A narrower range would hold too few samples to draw. */
const LEAST_RANGE_MS = 4 * SECOND_MS;

const picker = find("#picker");
const [fromField, toField] = ["from", "to"].map(name => findField(name, picker));
/** @type {?Scene} */
let shown = null;

/**
 * An open episode stays open while the range shows some of it, and no more of another.
 * @param {Scene} scene
 * @param {Period} period
 */
export function zoomTo({address, episode, episodes, stretch}, {fromMs, toMs}) {
  const range = {fromMs: Math.min(fromMs, toMs - LEAST_RANGE_MS), toMs};
  const shownMs = (/** @type {Api.Episode} */ one) => overlapMs(periodOf(one), range);
  const others = [...episodes, ...stretch.episodes].filter(({id}) => !episode || id !== episode.id);
  const staysOpen = episode !== null && shownMs(episode) >= Math.max(0, ...others.map(shownMs));
  goTo({...address, ...addressOfEpisode(staysOpen ? episode : null), range});
}

/**
 * @param {Scene} scene
 * @param {number} factor Above 1 zooms out, as far as there is anything to see.
 * @param {?number} centreMs Null for the middle.
 */
export function zoomBy(scene, factor, centreMs) {
  const {stretch: {fromMs, toMs}, kept} = scene;
  const centre = centreMs === null ? (fromMs + toMs) / 2 : centreMs;
  const half = (toMs - fromMs) * factor / 2;
  zoomTo(scene, {
    fromMs: Math.max(centre - half, Math.min(fromMs, kept.fromMs)),
    toMs: Math.min(centre + half, Math.max(toMs, kept.toMs)),
  });
}

/** @param {Scene} scene */
export function showRange(scene) {
  shown = scene;
  const {address, status, kept} = scene;
  const keptMs = kept.toMs - kept.fromMs;
  const shorter = SPANS.filter(({spanMs}) => spanMs < keptMs);
  const all = {label: kept.fromMs > 0 ? duration(keptMs) : "All", spanMs: keptMs};
  setRows(find("#spans"), "#span-template", [...shorter, all], (link, {label, spanMs}) => {
    setText(link, label);
    setAttributes(link, {
      "href": linkTo({source: address.source, spanMs}),
      "aria-current": status !== null && spanMs === address.spanMs,
    });
  });
}

/**
 * As a datetime-local field takes it.
 * @param {number} timeMs
 */
function fieldValue(timeMs) {
  return new Date(timeMs + zoneOffsetMs(timeMs)).toISOString().replace(/\.\d+Z$/, "");
}

find("#zoom-out").addEventListener("click", () => shown && zoomBy(shown, 2, null));

picker.addEventListener("beforetoggle", () => {
  if (!shown) return;
  fromField.value = fieldValue(shown.stretch.fromMs);
  toField.value = fieldValue(shown.stretch.toMs);
  toField.setCustomValidity("");
  setTexts(picker, {".zone": `Time zone: ${new Intl.DateTimeFormat().resolvedOptions().timeZone}`});
});

picker.addEventListener("input", () => {
  const isOrdered = Date.parse(fromField.value) < Date.parse(toField.value);
  toField.setCustomValidity(isOrdered ? "" : "The end must come after the start.");
});

picker.addEventListener("submit", event => {
  event.preventDefault();
  if (!shown) return;
  const range = {fromMs: Date.parse(fromField.value), toMs: Date.parse(toField.value)};
  goTo({...shown.address, episode: null, range});
  find("[popovertargetaction=hide]", picker).click();
});
