// The charts of one conversation, and the means to choose it.
import { Chart } from "./chart.js";
import { element, legend, section } from "./dom.js";
import { counted, dollars, percent, savedPercent, short, sum } from "./format.js";
import type { Conversation } from "./report.js";

function cumulative(values: number[]): number[] {
  let total = 0;
  return values.map((value) => (total += value));
}

/** The folder that every name starts with, if they are paths. */
function sharedFolder(names: string[]): string {
  let folder = names[0]?.replace(/[^/]*$/, "") ?? "";
  while (!names.every((name) => name.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

function savingOf({ series }: Conversation): number {
  return savedPercent(sum(series.billWithout), sum(series.billWith));
}

function describe(conversation: Conversation): string {
  const { billWith, batches, retrievals } = conversation.series;
  const saving = savingOf(conversation);
  return [
    counted(billWith.length, "request"),
    counted(batches.length, "batch", "batches"),
    counted(retrievals.length, "extra turn"),
    `input bill ${percent(Math.abs(saving))} ${saving < 0 ? "higher" : "lower"}`,
  ].join(" · ");
}

function chartsOf({ series, dollarsPerMillion }: Conversation): Chart[] {
  const { batches, retrievals } = series;
  return [
    new Chart({
      title: "Context size, in tokens",
      without: series.contextWithout,
      with: series.contextWith,
      format: short,
      batches,
      retrievals,
    }),
    new Chart({
      title: `Input bill so far${dollarsPerMillion ? "" : ", in uncached tokens"}`,
      without: cumulative(series.billWithout),
      with: cumulative(series.billWith),
      format: dollarsPerMillion ? (bill) => dollars((bill * dollarsPerMillion) / 1e6) : short,
      batches,
      retrievals,
    }),
  ];
}

/** A bar for each conversation, up for a saving and down for a loss. */
function spread(conversations: Conversation[], choose: (position: number) => void) {
  const savings = conversations.map(savingOf);
  const above = savings.reduce((most, saving) => Math.max(most, saving), 1);
  const below = savings.reduce((most, saving) => Math.max(most, -saving), 0);
  const share = (value: number): string => `${(100 * value) / (above + below)}%`;
  const bars = conversations.map((conversation, position) => {
    const saving = savings[position] ?? 0;
    const bar = element("i", saving < 0 ? "loss" : "gain");
    bar.style.top = share(above - Math.max(saving, 0));
    bar.style.height = share(Math.abs(saving));
    return Object.assign(element("button", "", bar), {
      title: `${conversation.title || conversation.name}\n${describe(conversation)}`,
      tabIndex: -1,
      onclick: () => choose(position),
    });
  });
  const costlier = savings.filter((saving) => saving < 0).length;
  const reading = `best ${percent(Math.max(...savings))}, worst ${percent(Math.min(...savings))}; ${costlier} of ${savings.length} cost more`;
  const caption = element(
    "figcaption",
    "",
    element("h3", "", "Input bill saved in each conversation, the costliest first"),
    element("p", "reading", reading),
  );
  return { bars, node: element("figure", "spread", caption, element("div", "bars", ...bars)) };
}

export function conversationsSection(charted: Conversation[]): HTMLElement {
  const allPriced = charted.every(({ dollarsPerMillion }) => dollarsPerMillion > 0);
  const costOf = ({ series, dollarsPerMillion }: Conversation): number =>
    sum(series.billWithout) * (allPriced ? dollarsPerMillion : 1);
  const conversations = charted
    .map((conversation) => ({ ...conversation, cost: costOf(conversation) }))
    .sort((a, b) => b.cost - a.cost);
  const lead = element("span");
  const holder = element("div", "charts");
  const picker = Object.assign(element("select"), { ariaLabel: "Conversation" });
  const shared = sharedFolder(conversations.map(({ name }) => name));
  for (const { name, title } of conversations)
    picker.add(new Option([title, name.slice(shared.length)].filter(Boolean).join(" · ")));
  const overview = conversations.length > 1 ? spread(conversations, show) : undefined;
  let charts: Chart[] = [];

  function show(position: number): void {
    const conversation = conversations[position];
    if (!conversation) return;
    picker.selectedIndex = position;
    overview?.bars.forEach((bar, index) => bar.classList.toggle("chosen", index === position));
    lead.textContent = describe(conversation);
    for (const chart of charts) chart.destroy();
    charts = chartsOf(conversation);
    holder.replaceChildren(...charts.map(({ node }) => node));
  }

  picker.onchange = () => show(picker.selectedIndex);
  show(0);
  const keys = legend(
    ["line without", "Without ctxfold"],
    ["line with", "With ctxfold"],
    ["batch", "Batch: old results folded"],
    ["retrieval", "Extra turn to retrieve"],
  );
  const card = section(
    "requests",
    "One conversation, request by request",
    lead,
    holder,
    keys,
    overview?.node,
  );
  card.firstElementChild?.append(picker);
  return card;
}
