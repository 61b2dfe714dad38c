// One chart with its reading and legend, drawn by dygraphs.
import {roundUp, roundUpDuration, timeTicks, valueTicks} from "./axes.js";
import {colourOf, find, instantiate, setRows, setTexts} from "./dom.js";
import {duration, figure} from "./format.js";
import {samplesAtStops} from "./stretch.js";

const STYLES = {
  layer: {fillGraph: true, fillAlpha: 1, stepPlot: true, strokeWidth: 0},
  area: {fillGraph: true, fillAlpha: 0.14, strokeWidth: 1.75},
  line: {strokeWidth: 1.25},
  limit: {stepPlot: true, strokeWidth: 1},
};
/** Room above the highest tick, for its label and the events'. */
const HEADROOM = 1.15;

// The library's own legend sets a style attribute, which the page's security policy forbids.
Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);

export class Chart {
  /**
   * @param {HTMLElement} parent
   * @param {import("./chart_definitions.js").Definition} definition
   */
  constructor(parent, definition) {
    const {title, series} = definition;
    this.definition = definition;
    /** The series that have a value in the stretch. */
    this.known = series;
    this.figure = parent.appendChild(instantiate("#chart-template"));
    setTexts(this.figure, {"h3": title});
    this.plot = find(".plot", this.figure);
    this.plot.setAttribute("aria-label", `${title} over time`);
    const element = find(".graph", this.figure);
    // Otherwise dygraphs gives an element that is not yet shown a size of its own.
    element.style.width = element.style.height = "100%";
    this.graph = new Dygraph(element, [[0, ...series.map(() => null)]], {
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
    return this.definition.series.map(({read, style}) => {
      const value = read(sample);
      if (typeof value !== "number") return null;
      return style === "layer" ? stacked += value : value;
    });
  }

  /** @param {Sample} sample */
  reading(sample) {
    const {series} = this.definition;
    const counted = this.heights(sample).filter((_, index) => index === 0 || series[index].style === "layer");
    return counted.reduce((below, height) => height === null ? below : height, null);
  }

  /**
   * The sample with the highest reading; of equals, the one that is highest in the first series.
   * @param {Sample[]} samples At least one.
   */
  peak(samples) {
    const known = samples.filter(sample => this.reading(sample) !== null);
    const ranked = known.map(sample => (
      {sample, reading: this.reading(sample) || 0, first: this.heights(sample)[0] || 0}));
    ranked.sort((a, b) => b.reading - a.reading || b.first - a.first);
    return ranked.length > 0 ? ranked[0].sample : samples[0];
  }

  /**
   * A limit far above the data, such as 32,767 threads, would flatten it, and is left to the legend.
   * @param {Api.Figure[][]} heights
   */
  top(heights) {
    const {series, format, leastTop} = this.definition;
    const peaks = series.map((_, index) => Math.max(0, ...heights.map(row => row[index] || 0)));
    const dataPeak = Math.max(leastTop, ...peaks.filter((_, index) => series[index].style !== "limit"));
    const highest = Math.max(dataPeak, ...peaks.filter(peak => peak <= 4 * dataPeak));
    return format === duration ? roundUpDuration(highest) : roundUp(highest);
  }

  /**
   * Leaves out the series that the samples know nothing of, and the whole chart if that is all of them.
   * @param {Sample[]} samples
   */
  fitTo(samples) {
    const {series} = this.definition;
    this.known = series.filter(({read}) => samples.some(sample => typeof read(sample) === "number"));
    this.figure.hidden = this.known.length === 0;
  }

  /**
   * @param {Stretch} stretch
   * @param {import("./backdrop.js").Backdrop} backdrop
   * @param {{isFirst: boolean, isLast: boolean}} position The outer charts carry the labels for all.
   */
  draw(stretch, backdrop, {isFirst, isLast}) {
    const {series, format} = this.definition;
    const samples = [...stretch.samples, ...samplesAtStops(stretch)];
    const heights = samples.map(sample => this.heights(sample));
    const top = this.top(heights);
    const breaks = backdrop.gaps.map(({fromMs}) => [fromMs + 1, ...series.map(() => null)]);
    const rows = [...samples.map(({time_ms}, row) => [time_ms, ...heights[row]]), ...breaks];
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.graph.resize();
    // The library clears only inside its new margins, and those grow with the font.
    for (const canvas of this.plot.querySelectorAll("canvas")) {
      const pen = canvas.getContext("2d");
      if (!pen) continue;
      pen.restore();  // Lifts the clip that the library left, as it does itself before it draws.
      pen.clearRect(0, 0, canvas.width, canvas.height);
      pen.save();
    }
    this.graph.updateOptions({
      file: rows.sort((a, b) => Number(a[0]) - Number(b[0])),
      dateWindow: [stretch.fromMs, stretch.toMs],
      valueRange: [0, top * HEADROOM],
      colors: series.map(({colour}) => colourOf(colour)),
      gridLineColor: colourOf("line"),
      gridLineWidth: 1,
      axisLabelFontSize: 0.8 * rem,
      axes: {
        x: {
          drawAxis: isFirst || isLast,
          axisLabelWidth: 4 * rem,
          ticker: () => timeTicks(stretch, this.plot.clientWidth / (6 * rem)),
        },
        y: {axisLabelWidth: Math.round(3.2 * rem), ticker: () => valueTicks(top, format)},
      },
      underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => {
        backdrop.paint(canvas, this.graph);
        if (isFirst) backdrop.label(canvas, this.graph, 0.75 * rem);
      },
    });
  }

  /**
   * @param {Sample} sample
   * @param {boolean} isOneMoment If not, its figures do not add up, so only those that it gives are shown.
   * @returns {string} The same in one line, for a screen reader.
   */
  showReading(sample, isOneMoment) {
    const {format} = this.definition;
    const given = this.known.filter(({read, isRemainder}) => (
      isOneMoment || !isRemainder && typeof read(sample) === "number"));
    setTexts(this.figure, {".reading": figure(this.reading(sample), format)});
    const legend = find(".legend", this.figure);
    setRows(legend, "#legend-template", this.known, (entry, series) => {
      const {name, read, colour, style} = series;
      setTexts(entry, {".name": name, ".value": given.includes(series) ? figure(read(sample), format) : ""});
      entry.dataset.style = style;
      find("i", entry).style.color = `var(--${colour})`;
    });
    return given.map(({name, read}) => `${name} ${figure(read(sample), format, "unknown")}`).join(", ");
  }

  /** @param {?Period} period The cursor, or what is being dragged over. */
  mark(period) {
    const cursor = find(".cursor", this.figure);
    cursor.hidden = !period;
    if (!period) return;
    const [left, right] = [period.fromMs, period.toMs].map(timeMs => this.graph.toDomXCoord(timeMs));
    Object.assign(cursor.style, {left: `${left}px`, width: `${right - left}px`});
  }

  /** @param {PointerEvent} event */
  timeAt(event) {
    return this.graph.toDataXCoord(event.clientX - this.plot.getBoundingClientRect().left);
  }
}
