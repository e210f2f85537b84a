// One quantity by request, with and without ctxfold.
import uPlot from "uplot";

interface Curves {
  title: string;
  without: number[];
  with: number[];
  /** These two are positions. */
  batches: number[];
  retrievals: number[];
  format: (value: number) => string;
}

const colour = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function drawMarks(plot: uPlot, curves: Curves): void {
  const { ctx, bbox } = plot;
  const scale = devicePixelRatio;
  const xOf = (position: number): number => plot.valToPos(position + 1, "x", true);
  ctx.save();
  ctx.lineWidth = 1.25 * scale;
  ctx.strokeStyle = colour("batch");
  ctx.setLineDash([4 * scale, 3 * scale]);
  for (const position of curves.batches) {
    ctx.beginPath();
    ctx.moveTo(xOf(position), bbox.top);
    ctx.lineTo(xOf(position), bbox.top + bbox.height);
    ctx.stroke();
  }
  ctx.setLineDash([]);
  ctx.strokeStyle = colour("card");
  ctx.fillStyle = colour("loss");
  for (const position of curves.retrievals) {
    const y = plot.valToPos(curves.with[position] ?? 0, "y", true);
    ctx.beginPath();
    ctx.arc(xOf(position), y, 4 * scale, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
  }
  ctx.restore();
}

export function drawChart(figure: HTMLElement, curves: Curves): uPlot {
  const { title, without, with: withCtxfold, format } = curves;
  const caption = document.createElement("figcaption");
  figure.replaceChildren(caption);
  // Shows the values at the cursor, or else the last.
  const read = (position = without.length - 1): void => {
    caption.innerHTML = `<h3>${title}</h3><p class="note">request ${position + 1}:
      <b>${format(without[position] ?? 0)}</b> →
      <b class="gain">${format(withCtxfold[position] ?? 0)}</b></p>`;
  };
  read();
  const font = "12px system-ui, sans-serif";
  const axis: uPlot.Axis = {
    stroke: colour("muted"),
    font,
    labelFont: font,
    ticks: { show: false },
  };
  const incrs = [1, 10, 100, 1000, 10000].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
  const grid = { stroke: colour("line"), width: 1 };
  const points = { show: without.length === 1 };
  const options: uPlot.Options = {
    width: figure.clientWidth,
    height: 270,
    padding: [12, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, sync: { key: "requests" }, drag: { x: false, y: false } },
    scales: {
      x: { time: false, range: [1, Math.max(2, without.length)] },
      y: { range: (_plot, _least, most) => [0, most * 1.04 || 1] },
    },
    axes: [
      { ...axis, grid: { show: false }, incrs, size: 26, label: "request", labelSize: 18 },
      { ...axis, grid, size: 58, space: 34, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [
      {},
      { stroke: colour("without"), width: 2, points },
      { stroke: colour("with"), width: 2.25, points },
    ],
    bands: [
      { series: [1, 2], fill: `${colour("with")}1f` },
      { series: [2, 1], fill: `${colour("loss")}33` },
    ],
    hooks: {
      draw: [(plot) => drawMarks(plot, curves)],
      setCursor: [(plot) => read(plot.cursor.idx ?? undefined)],
    },
  };
  const requests = without.map((_, position) => position + 1);
  const plot = new uPlot(options, [requests, without, withCtxfold], figure);
  Object.assign(plot.root, { role: "img", ariaLabel: title });
  return plot;
}
