// What each chart shows, from the daemon's table of series.
import {count, duration, percent} from "./format.js";
import {CHARTS} from "./series.js";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {(sample: Sample) => Api.Figure | undefined} read
 * @property {string} colour A variable of theme.css.
 * @property {"layer" | "area" | "line" | "limit"} style Layers are stacked, the first at the bottom.
 * @property {boolean} [isRemainder] Whether it is what the other layers leave of a total.
 *
 * @typedef {object} Definition
 * @property {string} title
 * @property {Series[]} series The reading is that of the first, or the sum of the layers.
 * @property {(value: number) => string} format
 * @property {number} leastTop The axis reaches at least this, so that noise does not look like an incident.
 * @property {boolean} isOptional Whether its absence goes unmentioned.
 */

const FORMATS = {count, duration, percent};

/**
 * What the layers leave of a total, such as the threads of a source that does not say what each is doing.
 * @param {Api.Figure | undefined} total
 * @param {(Api.Figure | undefined)[]} layers
 */
function remainder(total, layers) {
  const known = layers.flatMap(layer => typeof layer === "number" ? [layer] : []);
  if (known.length === layers.length || typeof total !== "number") return null;
  return Math.max(0, known.reduce((left, layer) => left - layer, total));
}

/**
 * @param {import("./series.js").SeriesRow} row
 * @param {import("./series.js").SeriesRow[]} rows All of its chart.
 * @returns {Series}
 */
function seriesOf({column, name, colour, style}, rows) {
  if (style !== "total") return {name, colour, style, read: sample => sample[column]};
  const layers = rows.filter(row => row.style === "layer");
  return {
    name, colour, style: "layer", isRemainder: true,
    read: sample => remainder(sample[column], layers.map(layer => sample[layer.column])),
  };
}

/** @type {Definition[]} */
export const DEFINITIONS = CHARTS.map(({unit, series, ...chart}) => (
  {...chart, format: FORMATS[unit], series: series.map(row => seriesOf(row, series))}));
