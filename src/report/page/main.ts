import { billsSection, sourcesSection, strategiesSection } from "./breakdown.js";
import { conversationsSection } from "./conversations.js";
import { element } from "./dom.js";
import { foldsSection } from "./folds.js";
import { headline } from "./headline.js";
import type { Replay, Report, Stats } from "./report.js";
import { modelsSection, partsSection, titlesSection } from "./spending.js";

function replayNotes({ notes, skipped }: Replay): string[] {
  return [...notes, ...skipped.map(({ file, reason }) => `${file}: ${reason}.`)];
}

function statsNotes({ models, estimatedRequests, requests }: Stats): string[] {
  return [
    ...models.map(
      (seen) => `${seen.model || "An unnamed model"} in ${seen.host}: ${seen.explanation}`,
    ),
    `The bill with ctxfold is the provider's own usage where that was reported; ${estimatedRequests} of ${requests} requests are counted by estimate.`,
    "The side without ctxfold is computed, not observed: it assumes that the agent would have taken the same steps.",
    "Money is at list prices. Where a price is unknown, bills are in uncached input tokens.",
    "This page holds counts, tool names, and the ids and titles of conversations.",
  ];
}

const report = JSON.parse(document.getElementById("report")?.textContent ?? "") as Report;
const isReplay = report.kind === "replay";
const notes = isReplay ? replayNotes(report) : statsNotes(report);

document.title = `ctxfold ${report.kind}`;
document.body.append(
  element(
    "main",
    "",
    headline(report),
    element("div", "pair", partsSection(report.billByPart), strategiesSection(report.byStrategy)),
    isReplay ? modelsSection(report) : titlesSection(report.byConversation),
    report.charted.length > 0 && conversationsSection(report.charted),
    sourcesSection(report.byTool),
    ...(isReplay
      ? [foldsSection(report.largestFolds)]
      : [billsSection("Day", [...report.byDay].reverse()), billsSection("Host", report.byHost)]),
    element("footer", "", ...notes.map((note) => element("p", "", note))),
  ),
);
