import { billsSection, sourcesSection, strategiesSection } from "./breakdown.js";
import { conversationsSection } from "./conversations.js";
import { element } from "./dom.js";
import { foldsSection } from "./folds.js";
import { dollarsAt, short } from "./format.js";
import { headline } from "./headline.js";
import type { Report } from "./report.js";

const STATS_NOTES = [
  "Bills are in uncached input tokens. The side without ctxfold is computed, not observed: it assumes that the agent would have taken the same steps.",
  "This page holds counts, tool names and conversation ids, and no content.",
];

const report = JSON.parse(document.getElementById("report")?.textContent ?? "") as Report;
const isReplay = report.kind === "replay";
const bill = isReplay ? dollarsAt(report.dollarsPerMillion) : short;
const billTitle = isReplay ? "Input bill so far" : "Input bill so far, in uncached tokens";
const notes = isReplay
  ? [...report.notes, ...report.skipped.map(({ file, reason }) => `${file}: ${reason}.`)]
  : STATS_NOTES;

document.title = `ctxfold ${report.kind}`;
document.body.append(
  element(
    "main",
    "",
    headline(report, bill),
    report.charted.length > 0 && conversationsSection(report.charted, bill, billTitle),
    element("div", "pair", sourcesSection(report.byTool), strategiesSection(report.byStrategy)),
    ...(isReplay
      ? [foldsSection(report.largestFolds)]
      : [billsSection("Day", [...report.byDay].reverse()), billsSection("Host", report.byHost)]),
    element("footer", "", ...notes.map((note) => element("p", "", note))),
  ),
);
