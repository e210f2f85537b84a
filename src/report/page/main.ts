// Charts the conversation that is chosen.
import type uPlot from "uplot";
import { drawChart } from "./chart.js";

interface Conversation {
  lead: string;
  /** 0 if unknown. */
  dollarsPerMillion: number;
  /** The context without ctxfold and with it, and then the two bills in uncached input tokens. */
  requests: number[][];
  batches: number[];
  retrievals: number[];
}

const short = (value: number): string =>
  value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** With two digits at least. */
function dollars(amount: number): string {
  const digits = amount !== 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

function cumulative(values: number[]): number[] {
  let total = 0;
  return values.map((value) => (total += value));
}

const picker = document.querySelector("select");
const summary = document.querySelector("#requests .lead");
const [sizes, bills] = document.querySelectorAll("figure");
let plots: uPlot[] = [];

function show(): void {
  if (!picker || !summary || !sizes || !bills) return;
  const { lead, dollarsPerMillion, requests, ...marks } = JSON.parse(picker.value) as Conversation;
  const column = (index: number): number[] => requests.map((request) => request[index] ?? 0);
  summary.textContent = lead;
  for (const plot of plots) plot.destroy();
  plots = [
    drawChart(sizes, {
      title: "Context size, in tokens",
      without: column(0),
      with: column(1),
      format: short,
      ...marks,
    }),
    drawChart(bills, {
      title: `Input bill so far${dollarsPerMillion ? "" : ", in uncached tokens"}`,
      without: cumulative(column(2)),
      with: cumulative(column(3)),
      format: dollarsPerMillion ? (bill) => dollars((bill * dollarsPerMillion) / 1e6) : short,
      ...marks,
    }),
  ];
}

picker?.addEventListener("change", show);
addEventListener("resize", show);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
show();
