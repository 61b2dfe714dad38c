// One chart with its reading and legend, drawn by dygraphs.
import {roundUp, timeTicks, valueTicks} from "./axes.js";
import {colourOf, find, instantiate, setRows, setText, setTexts} from "./dom.js";

/**
 * @typedef {import("./history.js").Sample} Sample
 *
 * @typedef {object} Series
 * @property {string} column
 * @property {string} name
 * @property {string} colour A variable of theme.css.
 * @property {"layer" | "area" | "line" | "limit"} style Layers are stacked, the first at the bottom.
 *
 * @typedef {object} Definition
 * @property {string} title
 * @property {Series[]} series The reading is that of the first, or the sum of the layers.
 * @property {(value: number) => string} format
 * @property {number} leastTop The axis reaches at least this, so that noise does not look like an incident.
 * @property {boolean} [timeLabels]
 *
 * @typedef {object} View
 * @property {number} fromMs
 * @property {number} toMs
 * @property {Sample[]} samples
 * @property {{fromMs: number, toMs: number, colour: string}[]} shades
 */

const STYLES = {
  layer: {fillGraph: true, fillAlpha: 1, stepPlot: true, strokeWidth: 0},
  area: {fillGraph: true, fillAlpha: 0.14, strokeWidth: 1.75},
  line: {strokeWidth: 1.25},
  limit: {stepPlot: true, strokeWidth: 1},
};

// The library's own legend sets a style attribute, which the page's security policy forbids.
Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);

export class Chart {
  /**
   * @param {HTMLElement} parent
   * @param {Definition} definition
   */
  constructor(parent, definition) {
    const {title, series} = definition;
    this.definition = definition;
    this.figure = parent.appendChild(instantiate("#chart-template"));
    setTexts(this.figure, {"h3": title});
    setRows(find(".legend", this.figure), "#legend-template", series, (entry, {name, colour, style}) => {
      setTexts(entry, {".name": name});
      entry.dataset.style = style;
      find("i", entry).style.color = `var(--${colour})`;
    });

    this.element = find(".graph", this.figure);
    this.element.setAttribute("aria-label", `${title} over time`);
    this.graph = new Dygraph(this.element, [[0, ...series.map(() => null)]], {
      labels: ["time", ...series.map(({name}) => name)],
      series: Object.fromEntries(series.map(({name, style}) => [name, STYLES[style]])),
      interactionModel: {},
      highlightCircleSize: 0,
      pointSize: 1.5,
      rightGap: 0,
      axisLineColor: "transparent",
    });
  }

  /**
   * The height at which each series is drawn.
   * @param {Sample} sample
   */
  heights(sample) {
    let stacked = 0;
    return this.definition.series.map(({column, style}) => {
      const value = sample[column];
      if (typeof value !== "number") return null;
      return style === "layer" ? stacked += value : value;
    });
  }

  /**
   * A limit far above the data, such as 32,767 threads, would flatten it, and is left to the legend.
   * @param {(?number)[][]} heights
   */
  top(heights) {
    const {series, leastTop} = this.definition;
    const peaks = series.map((_, index) => Math.max(0, ...heights.map(row => row[index] || 0)));
    const dataPeak = Math.max(leastTop, ...peaks.filter((_, index) => series[index].style !== "limit"));
    return roundUp(Math.max(dataPeak, ...peaks.filter(peak => peak <= 4 * dataPeak)));
  }

  /** @param {View} view With at least one sample. */
  draw({fromMs, toMs, samples, shades}) {
    const heights = samples.map(sample => this.heights(sample));
    const top = this.top(heights);
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.graph.resize();
    this.graph.updateOptions({
      file: samples.map((sample, row) => [sample.time_ms, ...heights[row]]),
      dateWindow: [fromMs, toMs],
      valueRange: [0, top * 1.1],
      colors: Array.from(this.figure.querySelectorAll(".legend i"), colourOf),
      gridLineColor: getComputedStyle(this.figure).borderTopColor,
      gridLineWidth: 1,
      axisLabelFontSize: 0.8 * rem,
      axes: {
        x: {
          drawAxis: Boolean(this.definition.timeLabels),
          axisLabelWidth: 4 * rem,
          ticker: () => timeTicks(fromMs, toMs, this.element.clientWidth / (7 * rem)),
        },
        y: {axisLabelWidth: Math.round(3.2 * rem), ticker: () => valueTicks(top, this.definition.format)},
      },
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => this.shade(canvas, shades),
    });
  }

  /**
   * @param {CanvasRenderingContext2D} canvas
   * @param {View["shades"]} shades
   */
  shade(canvas, shades) {
    const area = this.graph.getArea();
    canvas.save();
    canvas.globalAlpha = 0.11;
    for (const {fromMs, toMs, colour} of shades) {
      const left = this.graph.toDomXCoord(fromMs);
      canvas.fillStyle = colour;
      // The shortest stall must still show on the longest span.
      canvas.fillRect(left, area.y, Math.max(3, this.graph.toDomXCoord(toMs) - left), area.h);
    }
    canvas.restore();
  }

  /**
   * @param {Sample} sample
   * @param {{marked: boolean}} cursor Whether to mark the sample's time on the chart.
   */
  showReading(sample, {marked}) {
    const {series, format} = this.definition;
    const text = (/** @type {?number} */ value) => typeof value === "number" ? format(value) : "–";
    const topLayer = Math.max(0, series.filter(({style}) => style === "layer").length - 1);
    setTexts(this.figure, {".reading": text(this.heights(sample)[topLayer])});
    this.figure.querySelectorAll(".legend .value").forEach((value, index) => {
      setText(value, text(sample[series[index].column]));
    });
    const cursor = find(".cursor", this.figure);
    cursor.hidden = !marked;
    cursor.style.left = `${this.graph.toDomXCoord(sample.time_ms)}px`;
  }

  /** @param {PointerEvent} event */
  timeAt(event) {
    return this.graph.toDataXCoord(event.clientX - this.element.getBoundingClientRect().left);
  }
}
