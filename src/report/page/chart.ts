// One quantity by request, with and without ctxfold.
import uPlot from "uplot";
import { element } from "./dom.js";
import { whole, type Format } from "./format.js";

export interface Curves {
  title: string;
  without: number[];
  with: number[];
  batches: number[];
  retrievals: number[];
  format: Format;
}

const HEIGHT = 270;

function colour(name: string): () => string {
  return () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function drawMarks(plot: uPlot, curves: Curves): void {
  const { ctx, bbox } = plot;
  const scale = devicePixelRatio;
  const xOf = (position: number): number => plot.valToPos(position + 1, "x", true);
  ctx.save();
  ctx.lineWidth = 1.25 * scale;
  ctx.strokeStyle = colour("batch")();
  ctx.setLineDash([4 * scale, 3 * scale]);
  for (const position of curves.batches) {
    ctx.beginPath();
    ctx.moveTo(xOf(position), bbox.top);
    ctx.lineTo(xOf(position), bbox.top + bbox.height);
    ctx.stroke();
  }
  ctx.setLineDash([]);
  ctx.strokeStyle = colour("card")();
  ctx.fillStyle = colour("loss")();
  for (const position of curves.retrievals) {
    const y = plot.valToPos(curves.with[position] ?? 0, "y", true);
    ctx.beginPath();
    ctx.arc(xOf(position), y, 4 * scale, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
  }
  ctx.restore();
}

export class Chart {
  readonly node: HTMLElement;
  readonly #plot: uPlot;
  readonly #reading = element("p", "reading");
  readonly #sizes = new ResizeObserver(([entry]) => {
    if (entry) this.#plot.setSize({ width: entry.contentRect.width, height: HEIGHT });
  });
  readonly #theme = matchMedia("(prefers-color-scheme: dark)");

  constructor(private readonly curves: Curves) {
    const holder = Object.assign(element("div", "plot"), { role: "img", ariaLabel: curves.title });
    const caption = element("figcaption", "", element("h3", "", curves.title), this.#reading);
    this.node = element("figure", "", caption, holder);
    const requests = curves.with.map((_, position) => position + 1);
    this.#plot = new uPlot(this.#options(), [requests, curves.without, curves.with], holder);
    this.#sizes.observe(holder);
    this.#theme.onchange = () => this.#plot.redraw();
    this.#read();
  }

  destroy(): void {
    this.#theme.onchange = null;
    this.#sizes.disconnect();
    this.#plot.destroy();
  }

  /** Shows the values at the cursor, or else the last. */
  #read(position = this.curves.with.length - 1): void {
    const { format, without, with: withCtxfold } = this.curves;
    this.#reading.replaceChildren(
      `request ${whole(position + 1)}: `,
      element("b", "without", format(without[position] ?? 0)),
      " → ",
      element("b", "with", format(withCtxfold[position] ?? 0)),
    );
  }

  #options(): uPlot.Options {
    const { curves } = this;
    const axis: uPlot.Axis = {
      stroke: colour("muted"),
      font: "12px system-ui, sans-serif",
      ticks: { show: false },
    };
    const points = { show: curves.with.length === 1 };
    return {
      width: 0,
      height: HEIGHT,
      padding: [12, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, sync: { key: "requests" }, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: [1, Math.max(2, curves.with.length)] },
        y: { range: (_plot, _least, most) => [0, most * 1.04 || 1] },
      },
      axes: [
        {
          ...axis,
          grid: { show: false },
          incrs: [1, 10, 100, 1000, 10000].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
          size: 26,
          label: "request",
          labelFont: "12px system-ui, sans-serif",
          labelSize: 18,
        },
        {
          ...axis,
          grid: { stroke: colour("line"), width: 1 },
          size: 58,
          space: 34,
          values: (_plot, ticks) => ticks.map(curves.format),
        },
      ],
      series: [
        {},
        { stroke: colour("without"), width: 2, points },
        { stroke: colour("with"), width: 2.25, points },
      ],
      bands: [
        { series: [1, 2], fill: colour("gain-area") },
        { series: [2, 1], fill: colour("loss-area") },
      ],
      hooks: {
        draw: [(plot) => drawMarks(plot, curves)],
        setCursor: [(plot) => this.#read(plot.cursor.idx ?? undefined)],
      },
    };
  }
}
