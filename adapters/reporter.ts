import type { Description, Plan } from "./protocol.js";

/** Tells the user, in the host's own way: "info" in its log, and "notice" as one quiet line. */
export type Report = (level: "info" | "notice" | "warn", message: string) => void;

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Words what the engine says and what befalls it. Each warning is given once. */
export class Reporter {
  readonly #warned = new Set<string>();

  constructor(private readonly report: Report) {}

  opened({ invalid, warnings = [] }: Description): void {
    if (invalid)
      this.#warn(
        `${invalid}. Conversations go on as sent, and nothing new is folded until a restart.`,
      );
    for (const warning of warnings) this.#warn(warning);
  }

  planned({ warning, log, notice }: Plan): void {
    if (warning) this.failed(warning);
    if (log) this.report("info", log);
    if (notice) this.report("notice", notice);
  }

  failed(fault: unknown): void {
    this.#warn(`${causeOf(fault)}. New tool output passes through unchanged while this lasts.`);
  }

  #warn(text: string): void {
    if (this.#warned.has(text)) return;
    this.#warned.add(text);
    this.report("warn", `ctxfold: ${text}`);
  }
}
