// Named locks, permits, upstreams and queues: how full each is, who waits, and who holds it.
import {find, setRows, setText, setTexts} from "./dom.js";
import {SECOND_MS, count, duration, figure} from "./format.js";
import {AT_WORST, describePlace, describeUse} from "./phrases.js";
import {circumstancesOf} from "./verdicts.js";

/** A lock in ordinary use is full for moments. From this long on, it is worth the reader's eye. */
const NOTABLY_FULL_MS = SECOND_MS;

/** @param {Api.Resource} resource */
const isLongFull = ({full_for_ms}) => (full_for_ms || 0) >= NOTABLY_FULL_MS;
/** @param {Api.Resource} resource */
const isContended = resource => resource.waiters > 0 || isLongFull(resource);

/**
 * @param {HTMLElement} row
 * @param {Api.Resource} resource
 */
function showResource(row, resource) {
  const {name, kind, capacity, in_use, full_for_ms, holders} = resource;
  const state = [
    describeUse(resource),
    isLongFull(resource) && `none freed for ${figure(full_for_ms, duration)}`,
  ];
  row.classList.toggle("contended", isContended(resource));
  setTexts(row, {".name": name, ".kind": kind, ".state": state.filter(Boolean).join(" · ")});
  find(".gauge", row).hidden = !capacity;
  find(".gauge i", row).style.width = `${100 * in_use / (capacity || 1)}%`;
  // Holders of a resource that nobody waits for change with every sample.
  const held = (isContended(resource) ? holders : []).map(holding => (
    `${count(holding.count)} held by ${describePlace(holding)}, for up to ${duration(holding.longest_ms)}`));
  setRows(find("ul", row), "#item-template", held, setText);
}

/** @param {Scene} scene */
export function showResources(scene) {
  const {status} = scene;
  const {resources} = circumstancesOf(scene);
  const title = status && status.kind === "dotnet" ? "Queues outside the pool" : "Resources";
  setTexts(find("#resources"), {"h2": title, "header .note": status ? "" : AT_WORST});
  find("#resources").hidden = resources.length === 0;
  const ranked = [...resources].sort((a, b) => Number(isContended(b)) - Number(isContended(a)));
  setRows(find("#resources .scroller"), "#resource-template", ranked, showResource);
}
