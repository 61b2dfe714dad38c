// Numbers and times as a person reads them. Times are in the reader's time zone.

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const whole = new Intl.NumberFormat("en", {maximumFractionDigits: 0});
const twoDigits = new Intl.NumberFormat("en", {maximumSignificantDigits: 2});
const compact = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});
const timeOfDay = new Intl.DateTimeFormat("en", {timeStyle: "medium", hourCycle: "h23"});
const dayOfYear = new Intl.DateTimeFormat("en", {month: "short", day: "numeric"});
const dateAndZone = new Intl.DateTimeFormat("en", {dateStyle: "medium", timeStyle: "long", hourCycle: "h23"});

/**
 * 0.5, 1,240, 1.25M.
 * @param {number} value
 */
export function count(value) {
  if (value < 10) return twoDigits.format(value);
  return (value < 100000 ? whole : compact).format(value);
}

/**
 * "1 lane", "2 lanes".
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * 12 MB.
 * @param {number} value
 */
export function bytes(value) {
  return value < 1e9 ? `${count(value / 1e6)} MB` : `${count(value / 1e9)} GB`;
}

/** @param {number} value */
export function percent(value) {
  return `${whole.format(value)}%`;
}

/**
 * 0.25 ms, 6.2 s, 4 min, 3 h: rounded as in the summary.
 * @param {number} ms
 */
export function duration(ms) {
  if (ms < 999.5) return `${count(Math.round(ms * 100) / 100)} ms`;
  if (ms < 2 * MINUTE_MS) return `${count(ms / SECOND_MS)} s`;
  if (ms < 2 * HOUR_MS) return `${whole.format(ms / MINUTE_MS)} min`;
  if (ms < 2 * DAY_MS) return `${count(ms / HOUR_MS)} h`;
  return `${count(ms / DAY_MS)} d`;
}

/**
 * As `duration`, but with what that rounds away: 2 min 29 s, 3 h 10 min.
 * @param {number} ms
 */
export function exactDuration(ms) {
  if (ms < 2 * MINUTE_MS || ms >= 2 * DAY_MS) return duration(ms);
  const [unitMs, large, small] = ms < HOUR_MS ? [SECOND_MS, "min", "s"] : [MINUTE_MS, "h", "min"];
  const units = Math.round(ms / unitMs);
  return `${Math.floor(units / 60)} ${large}${units % 60 > 0 ? ` ${units % 60} ${small}` : ""}`;
}

/**
 * What is unknown must not read as zero.
 * @param {Api.Figure | undefined} value
 * @param {(value: number) => string} format
 * @param {string} [absent]
 */
export function figure(value, format, absent = "–") {
  return typeof value === "number" ? format(value) : absent;
}

/**
 * 14:03:59.
 * @param {number} timeMs
 */
export function clock(timeMs) {
  return timeOfDay.format(timeMs);
}

/**
 * Mar 7.
 * @param {number} timeMs
 */
export function day(timeMs) {
  return dayOfYear.format(timeMs);
}

/**
 * The clock, after the day unless that is today.
 * @param {number} timeMs
 */
export function moment(timeMs) {
  return day(timeMs) === day(Date.now()) ? clock(timeMs) : `${day(timeMs)} ${clock(timeMs)}`;
}

/**
 * Mar 7, 2026, 14:03:59 GMT+1: for a reader on another day, or in another place.
 * @param {number} timeMs
 */
export function fullMoment(timeMs) {
  return dateAndZone.format(timeMs);
}

/**
 * Mar 7, 2026, 14:03:59 GMT+1 to 14:06:28.
 * @param {Period} period
 */
export function fullPeriod({fromMs, toMs}) {
  const isOneDay = day(fromMs) === day(toMs) && toMs - fromMs < DAY_MS;
  return `${fullMoment(fromMs)} to ${isOneDay ? clock(toMs) : fullMoment(toMs)}`;
}

/**
 * How far the reader's clock is ahead of UTC at that time.
 * @param {number} timeMs
 */
export function zoneOffsetMs(timeMs) {
  return -new Date(timeMs).getTimezoneOffset() * MINUTE_MS;
}

/**
 * "thread_timed_out" becomes "Thread timed out".
 * @param {string} name
 */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
