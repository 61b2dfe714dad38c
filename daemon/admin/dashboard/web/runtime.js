// What a .NET runtime tells beyond its pool: its garbage collector and its routes.
import {find, setAttributes, setFacts, setRows, setTexts} from "./dom.js";
import {count, duration, figure} from "./format.js";
import {AT_WORST, factsOfGc} from "./phrases.js";
import {circumstancesOf, diagnosisOf} from "./verdicts.js";

/** The page would be slow with all the routes that a service may have. The API has the rest. */
const MOST_ROUTES = 50;

/** @param {Scene} scene */
export function showCollector(scene) {
  const section = find("#collector");
  const {gc} = circumstancesOf(scene);
  const facts = gc ? factsOfGc(gc) : {};
  section.hidden = !Object.values(facts).some(Boolean);
  const {verdict = null} = diagnosisOf(scene) || {};
  setAttributes(section, {"data-verdict": verdict === "gc_paused" && verdict});
  setTexts(section, {".note": scene.status ? "In the last few seconds" : AT_WORST});
  setFacts(find("dl", section), facts);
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

/** @param {Scene} scene */
export function showRoutes(scene) {
  const {routes} = circumstancesOf(scene);
  const section = find("#routes");
  section.hidden = routes.length === 0;
  const shown = rankedRoutes(routes).slice(0, MOST_ROUTES);
  const note = shown.length < routes.length ? `${shown.length} of ${count(routes.length)}` : "";
  setTexts(section, {"header .note": scene.status ? note : `The busiest. ${AT_WORST}`});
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
