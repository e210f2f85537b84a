// What the shared client needs from the place where it runs. Some hosts give plugins no Node API,
// so only node.ts and the hosts' own adapters may use one.
import type { Journal } from "./node-journal.js";

export type { Journal };

/** Hears from one engine process. */
export interface Listener {
  /** The next piece of its standard output, cut anywhere between characters. */
  output: (text: string) => void;
  /** It has ended, by a signal or with a status, which `how` names. */
  stopped: (how: string) => void;
  /** It never ran. `cause` is a clause for the user. */
  failed: (cause: string) => void;
}

/** A running `ctxfold stdio`. No method throws; a failure goes to the listener. */
export interface EngineProcess {
  /** Texts must arrive in the order of the calls. */
  send(text: string): void;
  /** Closes its standard input, after which it ends by itself. */
  end(): void;
  kill(): void;
}

export interface Runtime {
  /** A variable of the host's environment. */
  variable(name: "CTXFOLD_DISABLE" | "CTXFOLD_DEADLINE_MS"): string | undefined;
  /** Throws where there is no engine. The listener is never called before this returns. */
  start(listener: Listener): EngineProcess;
  /** A host that stores each result as it was sent can do without. */
  files?: {
    journal(folder: string, name: string): Journal;
    /** Known without an engine: ctxfold/hosts in the user's state folder. */
    descriptionFolder(): string;
  };
}
