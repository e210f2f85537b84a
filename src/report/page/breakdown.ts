// The sums by tool, strategy, day and host.
import { element, legend, section, table } from "./dom.js";
import { percent, short, sum, whole } from "./format.js";
import type { Group } from "./report.js";
import { saved, savedMoney } from "./spending.js";

const MOST_SOURCES = 9;

type Source = Pick<Group, "name" | "tokensSentWith" | "tokensSentWithout">;

const larger = (source: Source): number =>
  Math.max(source.tokensSentWith, source.tokensSentWithout);

function largestSources(tools: Group[]): Source[] {
  const sources = tools.filter((tool) => larger(tool) > 0).sort((a, b) => larger(b) - larger(a));
  // ctxfold's own cost is never tucked away among the rest.
  const rest = sources.slice(MOST_SOURCES - 1).filter((source) => source.tokensSentWithout > 0);
  if (rest.length < 2) return sources;
  const others = {
    name: `(${rest.length} others)`,
    tokensSentWith: sum(rest.map((source) => source.tokensSentWith)),
    tokensSentWithout: sum(rest.map((source) => source.tokensSentWithout)),
  };
  return [...sources.filter((source) => !rest.includes(source)), others];
}

export function sourcesSection(tools: Group[]): HTMLElement | undefined {
  const sources = largestSources(tools);
  if (sources.length === 0) return undefined;
  const most = Math.max(...sources.map(larger));
  const bar = (side: string, tokens: number): HTMLElement => {
    const fill = element("i", side);
    fill.style.width = `calc((100% - 3.5em) * ${tokens / most})`;
    return element("div", "bar", fill, short(tokens));
  };
  const rows = sources.flatMap(({ name, tokensSentWith, tokensSentWithout }) => [
    element("dt", name.startsWith("(") ? "" : "code", name.replace(/^\((.*)\)$/, "$1")),
    element("dd", "", bar("without", tokensSentWithout), bar("with", tokensSentWith)),
  ]);
  return section(
    "sources",
    "Where the tokens go",
    "Summed over all requests: a result counts each time it is sent.",
    element("dl", "sources", ...rows),
    legend(["without", "Without ctxfold"], ["with", "With ctxfold"]),
  );
}

export function strategiesSection(strategies: Group[]): HTMLElement | undefined {
  if (strategies.length === 0) return undefined;
  const rows = strategies.map((group) => [
    element("span", "code", group.name),
    whole(group.folds),
    `${short(group.tokensBefore)} → ${short(group.tokensAfter)}`,
    whole(group.retrievals),
    percent(group.retrievalRatePct),
  ]);
  return section(
    "strategies",
    "What was folded",
    "A high retrieval rate means that a strategy hides what the agent needs.",
    table(["Strategy", "Folds", "Tokens", "Retrievals", "Rate"], rows),
  );
}

export function billsSection(unit: "Day" | "Host", groups: Group[]): HTMLElement | undefined {
  if (groups.length === 0) return undefined;
  const rows = groups.map((group) => [
    group.name,
    whole(group.requests),
    whole(group.folds),
    whole(group.retrievals),
    whole(group.batches),
    short(group.netTokensFolded),
    savedMoney(group),
    saved(group.inputBillSavedPct),
    percent(group.cacheHitPct),
  ]);
  const counts = ["Requests", "Folds", "Retrievals", "Batches", "Net tokens folded"];
  return section(
    `by-${unit.toLowerCase()}`,
    `By ${unit.toLowerCase()}`,
    unit === "Day"
      ? "Cache hits are the provider's own figures, where the host passes them on."
      : "A host that shows ctxfold only single outputs has no requests, and so no bill.",
    table([unit, ...counts, "Saved", "Of input", "Cache hits"], rows),
  );
}
