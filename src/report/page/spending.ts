// What the bill is spent on, and by which models and conversations.
import { element, section, table } from "./dom.js";
import { dollars, percent, short, whole } from "./format.js";
import type { BillPart, Bills, ConversationRow, Replay } from "./report.js";

const MOST_CONVERSATIONS = 20;

export function saved(share: number | null): HTMLElement {
  return element("b", !share ? "" : share < 0 ? "loss" : "gain", percent(share));
}

export function savedMoney({ dollars: money }: Bills): string {
  return money ? dollars(money.saved) : "–";
}

function wholeBill(bills: Bills, side: "With" | "Without"): string {
  const money = bills.dollars;
  return money?.complete
    ? dollars(money[`input${side}`] + money.output)
    : `${short(bills[`wholeBill${side}`])} tokens`;
}

export function partsSection(all: BillPart[]): HTMLElement | undefined {
  const parts = all.filter(({ sharePct }) => (sharePct ?? 0) > 0);
  if (parts.length === 0) return undefined;
  const most = Math.max(...parts.map(({ sharePct }) => sharePct ?? 0));
  const rows = parts.flatMap(({ label, sharePct }) => {
    const fill = element("i", "without");
    fill.style.width = `calc((100% - 3.5em) * ${(sharePct ?? 0) / most})`;
    const bar = element("div", "bar", fill, percent(sharePct));
    return [element("dt", "", label), element("dd", "", bar)];
  });
  return section(
    "parts",
    "Where the rest of the bill goes",
    "Of the whole bill with ctxfold, which shrinks only tool results.",
    element("dl", "sources parts", ...rows),
  );
}

export function modelsSection({ byModel, withoutLimits }: Replay): HTMLElement {
  const headings = ["Host and model", "Requests", "Whole bill", "Saved", "Of input", "Of whole"];
  const rows = byModel.map((row) => [
    element("span", "", `${row.host} `, element("span", "code", row.model)),
    whole(row.requests),
    wholeBill(row, "Without"),
    savedMoney(row),
    saved(row.inputBillSavedPct),
    saved(row.wholeBillSavedPct),
    ...(withoutLimits ? [percent(row.withoutLimits.inputBillSavedPct)] : []),
  ]);
  return section(
    "by-model",
    "By host and model",
    withoutLimits
      ? "The last column needs a host and a model that let ctxfold edit history."
      : "The whole bill is the one without ctxfold.",
    table([...headings, ...(withoutLimits ? ["Of input, no limits"] : [])], rows),
  );
}

export function titlesSection(conversations: ConversationRow[]): HTMLElement | undefined {
  if (conversations.length === 0) return undefined;
  const rows = conversations
    .slice(0, MOST_CONVERSATIONS)
    .map((row) => [
      element("span", "title", row.title || row.name),
      row.host,
      element("span", "code", row.models.join(", ")),
      whole(row.requests),
      wholeBill(row, "With"),
      savedMoney(row),
      saved(row.inputBillSavedPct),
    ]);
  return section(
    "by-conversation",
    "By conversation",
    `The latest ${Math.min(conversations.length, MOST_CONVERSATIONS)} of ${conversations.length}.`,
    table(["Title", "Host", "Model", "Requests", "Whole bill", "Saved", "Of input"], rows),
  );
}
