// The daemon makes series.js from the table in exporters/model/src/series.cpp.

export interface SeriesRow {
  column: string;
  name: string;
  colour: string;
  style: "layer" | "total" | "area" | "line" | "limit";
}

export const CHARTS: {
  title: string;
  unit: "count" | "duration" | "percent";
  leastTop: number;
  isOptional: boolean;
  series: SeriesRow[];
}[];
