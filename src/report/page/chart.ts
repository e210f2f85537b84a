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
  const thinBars = uPlot.paths.bars?.({ size: [1, 1.5, 1.5] });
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
      whole: { range: [0, 1] },
    },
    axes: [
      { ...axis, grid: { show: false }, incrs, size: 26, label: "request", labelSize: 18 },
      { ...axis, grid, size: 58, space: 34, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [
      {},
      { stroke: colour("without"), width: 2, points },
      { stroke: colour("with"), width: 2.25, points },
      { fill: colour("batch"), width: 0, scale: "whole", paths: thinBars, points: { show: false } },
      { paths: () => null, points: { show: true, size: 9, fill: colour("loss") } },
    ],
    bands: [
      { series: [1, 2], fill: `${colour("with")}1f` },
      { series: [2, 1], fill: `${colour("loss")}33` },
    ],
    hooks: { setCursor: [(plot) => read(plot.cursor.idx ?? undefined)] },
  };
  const requests = without.map((_, position) => position + 1);
  const batches = without.map((_, at) => (curves.batches.includes(at) ? 1 : null));
  const retrievals = withCtxfold.map((value, at) =>
    curves.retrievals.includes(at) ? value : null,
  );
  const plot = new uPlot(options, [requests, without, withCtxfold, batches, retrievals], figure);
  Object.assign(plot.root, { role: "img", ariaLabel: title });
  return plot;
}
