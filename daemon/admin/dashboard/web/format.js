// Numbers and times as a person reads them.

const whole = new Intl.NumberFormat("en", {maximumFractionDigits: 0});
const twoDigits = new Intl.NumberFormat("en", {maximumSignificantDigits: 2});
const compact = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});
const timeOfDay = new Intl.DateTimeFormat("en", {timeStyle: "medium", hourCycle: "h23"});

/**
 * 0.5, 1,240, 1.25M.
 * @param {number} value
 */
export function count(value) {
  if (value < 10) return twoDigits.format(value);
  return (value < 100000 ? whole : compact).format(value);
}

/** @param {number} value */
export function percent(value) {
  return `${whole.format(value)}%`;
}

/**
 * 0.25 ms, 6.2 s, 4 min, 3 h.
 * @param {number} ms
 */
export function duration(ms) {
  const seconds = ms / 1000;
  if (ms < 999.5) return `${count(Math.round(ms * 100) / 100)} ms`;
  if (seconds < 120) return `${count(seconds)} s`;
  if (seconds < 2 * 3600) return `${count(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${count(seconds / 3600)} h`;
  return `${count(seconds / 86400)} d`;
}

/**
 * 14:03:59, in the reader's time zone.
 * @param {number} timeMs
 */
export function clock(timeMs) {
  return timeOfDay.format(timeMs);
}

/**
 * "thread_timed_out" becomes "Thread timed out".
 * @param {string} name
 */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
