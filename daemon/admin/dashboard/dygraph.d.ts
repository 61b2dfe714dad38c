// As much of dygraphs as the page uses.
declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: {Legend: unknown};

  constructor(element: HTMLElement, rows: (number | null)[][], options: object);
  updateOptions(options: object): void;
  resize(): void;
  getArea(): {x: number, y: number, w: number, h: number};
  toDomXCoord(x: number): number;
  toDataXCoord(pixels: number): number;
}
