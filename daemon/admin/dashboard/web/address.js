// The view is kept in the URL's fragment, so that links and Back need no code, also in a report file:
// #source=shop&episode=12&began=MS, #source=shop&from=MS&to=MS, #last=SECONDS.
// A bare "dark" or "light" is the theme.
import {MINUTE_MS, SECOND_MS} from "./format.js";

export const DEFAULT_SPAN_MS = 15 * MINUTE_MS;
const THEMES = ["light", "dark"];
/** A Date holds no later time. */
const LATEST_MS = 8.64e15;

const fragment = () => new URLSearchParams(location.hash.slice(1));

/**
 * @param {string} name
 * @returns {?number} Null unless it is a whole number that a time can be.
 */
function wholeNumber(name) {
  const text = fragment().get(name) || "";
  return /^\d+$/.test(text) && Number(text) <= LATEST_MS ? Number(text) : null;
}

/** @returns {Address} */
export function readAddress() {
  const [episode, beganMs, fromMs, toMs, seconds] =
    ["episode", "began", "from", "to", "last"].map(wholeNumber);
  return {
    source: fragment().get("source"),
    episode,
    beganMs,
    range: fromMs !== null && toMs !== null && fromMs < toMs ? {fromMs, toMs} : null,
    spanMs: seconds ? seconds * SECOND_MS : DEFAULT_SPAN_MS,
  };
}

/**
 * The part of an address that names an episode, or none.
 * @param {?Api.Episode} episode
 */
export function addressOfEpisode(episode) {
  return {episode: episode && episode.id, beganMs: episode && episode.start_ms};
}

/** Empty to follow the system. */
export function readTheme() {
  return THEMES.find(theme => fragment().has(theme)) || "";
}

/**
 * @param {Partial<Address>} address
 * @param {string} [theme]
 */
export function linkTo(address, theme = readTheme()) {
  const {source = null, episode = null, beganMs = null, range = null, spanMs = DEFAULT_SPAN_MS} = address;
  const parts = [
    source !== null && `source=${encodeURIComponent(source)}`,
    episode !== null && `episode=${episode}`,
    episode !== null && beganMs !== null && `began=${beganMs}`,
    range && `from=${Math.floor(range.fromMs)}&to=${Math.ceil(range.toMs)}`,
    spanMs !== DEFAULT_SPAN_MS && `last=${Math.round(spanMs / SECOND_MS)}`,
    theme,
  ];
  return `#${parts.filter(Boolean).join("&")}`;
}

/** @param {Partial<Address>} address */
export function goTo(address) {
  location.hash = linkTo(address);
}
