// What is painted behind a chart's lines: episodes, gaps, and starts, stops and changes of limits.
import {colourOf} from "./dom.js";
import {gapsOf, periodOf} from "./stretch.js";

/** In pixels. The shortest episode must still show on the longest range. */
const LEAST_WIDTH = 3;
const HATCH_SPACING = 7;
const SHADE_OPACITY = 0.12;
const EVENT_LABELS = {start: "Start", stop: "Stop", limits: "Limits", relief: "Relief"};

export class Backdrop {
  /** @param {Stretch} stretch */
  constructor(stretch) {
    this.shades = stretch.episodes.map(each => ({...periodOf(each), colour: colourOf(each.verdict)}));
    this.gaps = gapsOf(stretch);
    this.events = stretch.events;
    this.hatchColour = colourOf("grey");
    this.eventColour = colourOf("muted");
  }

  /**
   * @param {CanvasRenderingContext2D} canvas
   * @param {Dygraph} graph
   */
  paint(canvas, graph) {
    const {y, h} = graph.getArea();
    const across = (/** @type {Period} */ {fromMs, toMs}) => {
      const left = graph.toDomXCoord(fromMs);
      return [left, Math.max(LEAST_WIDTH, graph.toDomXCoord(toMs) - left)];
    };
    canvas.save();
    canvas.globalAlpha = SHADE_OPACITY;
    for (const shade of this.shades) {
      const [left, width] = across(shade);
      canvas.fillStyle = shade.colour;
      canvas.fillRect(left, y, width, h);
    }
    canvas.globalAlpha = 1;
    canvas.fillStyle = this.hatching(canvas);
    for (const [left, width] of this.gaps.map(across)) canvas.fillRect(left, y, width, h);

    canvas.strokeStyle = this.eventColour;
    canvas.setLineDash([3, 3]);
    canvas.beginPath();
    for (const {time_ms} of this.events) {
      canvas.moveTo(graph.toDomXCoord(time_ms), y);
      canvas.lineTo(graph.toDomXCoord(time_ms), y + h);
    }
    canvas.stroke();
    canvas.restore();
  }

  /** @param {CanvasRenderingContext2D} canvas */
  hatching(canvas) {
    const tile = document.createElement("canvas");
    tile.width = tile.height = HATCH_SPACING;
    const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.strokeStyle = this.hatchColour;
    pen.moveTo(0, HATCH_SPACING);
    pen.lineTo(HATCH_SPACING, 0);
    pen.stroke();
    return /** @type {CanvasPattern} */ (canvas.createPattern(tile, "repeat"));
  }

  /**
   * Names the events along the top edge, newest first, leaving out those that would overlap.
   * @param {CanvasRenderingContext2D} canvas
   * @param {Dygraph} graph
   * @param {number} fontPixels
   */
  label(canvas, graph, fontPixels) {
    const {x, y, w} = graph.getArea();
    const padding = fontPixels / 3;
    let takenFrom = x + w;
    canvas.save();
    canvas.font = `${fontPixels}px ${getComputedStyle(document.body).fontFamily}`;
    canvas.fillStyle = this.eventColour;
    canvas.textBaseline = "top";
    for (const {time_ms, kind} of [...this.events].reverse()) {
      const line = graph.toDomXCoord(time_ms);
      const {width} = canvas.measureText(EVENT_LABELS[kind]);
      const left = line + padding + width <= takenFrom ? line + padding : line - padding - width;
      if (left + width > takenFrom || left < x) continue;
      canvas.fillText(EVENT_LABELS[kind], left, y);
      takenFrom = left - padding;
    }
    canvas.restore();
  }
}
