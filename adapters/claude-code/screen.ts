// What the user sees of ctxfold. The model reads none of it.
import type { Report } from "../reporter.js";
import type { Host } from "./host.js";

const RECORD = /^\[ctxfold: [^\]]*is folded into this record[^\]]*hash=(\w{8})/;

/** `isInteractive`: the host draws a terminal, with someone in front of it. */
export const screen = { isInteractive: false, status: "" };
/** What was said of each record that this process made, by the start of its hash. */
const notices = new Map<string, string>();

/** The host puts the plugin's name in front of what it says. */
export function unsigned(message: string): string {
  return message.replace(/^ctxfold:? /, "");
}

export function reporterFor($: Host): Report {
  return (level, message) => {
    if (level !== "notice")
      return $.ui.log(unsigned(message), level === "info" ? { to: "debug" } : undefined);
    // In a terminal, the host's own place for a plugin's status has a warning sign.
    screen.status = message;
    if (screen.isInteractive) $.ui.invalidate("ui.render");
    else $.ui.status(unsigned(message));
  };
}

export function withStatus(line: string | null): string | null {
  return screen.status ? [line?.trimEnd(), screen.status].filter(Boolean).join("\n") : line;
}

export function announceRecord($: Host, record: string, notice: string): void {
  if (screen.isInteractive) notices.set(RECORD.exec(record)?.[1] ?? "", notice);
  else $.ui.log(unsigned(notice));
}

/** The host would print a whole record, as if the user had typed it. */
export function lineForRecord(text: string): string | undefined {
  const hash = RECORD.exec(text)?.[1];
  const notice = notices.get(hash ?? "") ?? "ctxfold folded the earlier turns into a record.";
  return hash && `${notice} To read it: ctxfold explain ${hash}`;
}
