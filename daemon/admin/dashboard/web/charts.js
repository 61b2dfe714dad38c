// The column of charts on their common time axis, and the readings beside them.
import {Backdrop} from "./backdrop.js";
import {Chart} from "./chart.js";
import {DEFINITIONS} from "./chart_definitions.js";
import {Cursor} from "./cursor.js";
import {find, setAttributes, setTexts} from "./dom.js";
import {moment} from "./format.js";
import {periodOf, within} from "./stretch.js";

/**
 * The peaks of an episode itself, without its lead-up. Those that it recorded come first, since they are
 * of all its samples and not only of those that were kept.
 * @param {Chart} chart
 * @param {Api.Episode} episode
 * @param {Sample[]} samples
 * @returns {Sample}
 */
function peaksOfEpisode(chart, episode, samples) {
  const during = [...within(samples, periodOf(episode)), {time_ms: episode.start_ms}];
  return {...chart.peak(during), running: null, idle: null, ...episode.peaks};
}

/**
 * The blocked workers may peak at another moment than the threads do.
 * @param {Chart} chart
 * @param {Sample[]} samples
 * @returns {Sample}
 */
function peaksOf(chart, samples) {
  const blocked = samples.flatMap(sample => typeof sample.blocked === "number" ? [sample.blocked] : []);
  const peak = chart.peak(samples);
  if (typeof peak.threads !== "number" || blocked.length === 0) return peak;
  return {...peak, running: null, idle: null, blocked: Math.max(...blocked)};
}

export class Charts {
  /** Starts empty. */
  constructor() {
    this.section = find("#charts");
    this.charts = DEFINITIONS.map(definition => new Chart(find(".figures", this.section), definition));
    this.cursor = new Cursor(this.charts, () => this.showReadings());
    /** @type {?Scene} */
    this.scene = null;
    /** @type {Period[]} */
    this.gaps = [];
    new ResizeObserver(() => this.scene && this.show(this.scene)).observe(this.section);
  }

  /** Those that have something to show. */
  get drawn() {
    return this.charts.filter(chart => !chart.figure.hidden);
  }

  /** @param {Scene} scene */
  show(scene) {
    const {stretch} = scene;
    const backdrop = new Backdrop(stretch);
    this.scene = scene;
    this.gaps = backdrop.gaps;
    for (const chart of this.charts) chart.fitTo(stretch.samples);
    const absent = this.charts.filter(chart => chart.figure.hidden && !chart.definition.isOptional)
      .map(chart => chart.definition.title);
    const note = this.drawn.length > 0 ? `No figures for: ${absent.join(" · ")}` : "No samples in this time.";
    setTexts(this.section, {".absent": absent.length > 0 ? note : ""});
    this.drawn.forEach((chart, index, {length}) => {
      chart.draw(stretch, backdrop, {isFirst: index === 0, isLast: index === length - 1});
    });
    this.cursor.follow(scene);
  }

  /** Those under the cursor. Without one, those of now; or for the past, the peaks. */
  showReadings() {
    if (!this.scene) return;
    const {address, status, episode, stretch: {fromMs, toMs, samples}} = this.scene;
    const {timeMs, selection} = this.cursor;
    const isInGap = timeMs !== null && this.gaps.some(gap => gap.fromMs < timeMs && timeMs < gap.toMs);
    const pointed = timeMs === null ? null : isInGap ? {time_ms: timeMs} : samples[this.cursor.index];
    const whole = pointed || address.range ? null : episode;
    const peaks = whole ? "Episode's peaks" : "Peaks in view";
    const label = pointed ? `At ${moment(pointed.time_ms)}` : status ? "Now" : peaks;
    setTexts(this.section, {".moment": label});

    for (const chart of this.drawn) {
      const sample = pointed || (status ? samples[samples.length - 1]
        : whole ? peaksOfEpisode(chart, whole, samples) : peaksOf(chart, samples));
      setAttributes(chart.plot, {
        "aria-valuemin": fromMs,
        "aria-valuemax": toMs,
        "aria-valuenow": Math.round(sample.time_ms),
        "aria-valuetext": `${label}: ${chart.showReading(sample, Boolean(pointed || status))}`,
      });
      chart.mark(selection || pointed && {fromMs: pointed.time_ms, toMs: pointed.time_ms});
    }
  }
}
