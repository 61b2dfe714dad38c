// What a .NET runtime tells beyond its pool: its garbage collector and its routes.
import {find, setAttributes, setFacts, setRows, setTexts} from "./dom.js";
import {count, duration, figure} from "./format.js";
import {factsOfGc} from "./phrases.js";

/** The page would be slow with all the routes that a service may have. The API has the rest. */
const MOST_ROUTES = 50;

/** @param {?Api.Status} status */
export function showCollector(status) {
  const section = find("#collector");
  section.hidden = !status || !status.gc;
  if (!status || !status.gc) return;
  setAttributes(section, {"data-verdict": status.verdict === "gc_paused" && status.verdict});
  setFacts(find("dl", section), factsOfGc(status.gc));
}

/**
 * Those where requests pile up, the busy ones, the rest. Within each rank they go by name, and so hold still.
 * @param {Api.Route[]} routes
 */
function rankedRoutes(routes) {
  const rank = (/** @type {Api.Route} */ {piles_up, active, finished_per_second}) => (
    [piles_up, Boolean(active || finished_per_second), true].indexOf(true));
  return [...routes].sort((a, b) => rank(a) - rank(b) || a.route.localeCompare(b.route, "en"));
}

/** @param {Api.Route[]} routes */
export function showRoutes(routes) {
  const section = find("#routes");
  section.hidden = routes.length === 0;
  const shown = rankedRoutes(routes).slice(0, MOST_ROUTES);
  const note = shown.length < routes.length ? `${shown.length} of ${count(routes.length)}` : "";
  setTexts(section, {"header .note": note});
  setRows(find("tbody", section), "#route-template", shown, (row, route) => {
    setTexts(row, {
      ".name": route.route,
      ".active": figure(route.active, count),
      ".rate": figure(route.finished_per_second, count),
      ".p50": figure(route.handler_p50_ms, duration),
      ".p99": figure(route.handler_p99_ms, duration),
    });
    find(".mark", row).hidden = !route.piles_up;
  }, route => route.route);
}
