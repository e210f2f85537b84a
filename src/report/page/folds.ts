// The largest folds, each original beside its view.
import { element, section } from "./dom.js";
import { counted, short } from "./format.js";
import type { Fold, Row } from "./report.js";

function rowOf({ line, original, view, kept, leftOut }: Row): HTMLElement {
  const side = leftOut > 0 ? "hidden more" : kept ? "" : line > 0 ? "hidden" : "none";
  return element(
    "tr",
    "",
    element("td", `number ${side}`, line > 0 && String(line)),
    element("td", side, leftOut > 0 ? `⋮ ${counted(leftOut, "more line")}` : original),
    element("td", view === null ? "none" : kept ? "" : "written", view ?? ""),
  );
}

function foldOf(fold: Fold, position: number): HTMLElement {
  const summary = element(
    "summary",
    "",
    element("span", "tag", fold.strategy),
    element("span", "subject code", element("b", "", fold.tool), ` ${fold.subject}`),
    element("span", "size", `${short(fold.tokensBefore)} → ${short(fold.tokensAfter)} tokens`),
  );
  const headings = ["", "Original", "What the model sees"].map((name) => element("th", "", name));
  const lines = element(
    "table",
    "lines",
    element("thead", "", element("tr", "", ...headings)),
    element("tbody", "", ...fold.rows.map(rowOf)),
  );
  const rest = fold.moreRows > 0 && element("p", "lead", counted(fold.moreRows, "further row"));
  const details = element("details", "", summary, element("div", "pane", lines, rest));
  details.open = position === 0;
  return details;
}

export function foldsSection(folds: Fold[]): HTMLElement | undefined {
  if (folds.length === 0) return undefined;
  const lead =
    "At most five of a strategy. Shaded lines are hidden or rewritten, and the agent can retrieve them.";
  return section("folds", "The largest folds", lead, ...folds.map(foldOf));
}
