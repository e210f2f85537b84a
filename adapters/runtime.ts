// What the shared client needs from the place where it runs. Some hosts give plugins no Node API,
// so only node.ts and the hosts' own adapters may use one.

/** Hears from one engine process. */
export interface Listener {
  /** The next piece of its standard output, cut anywhere between characters. */
  output(text: string): void;
  /** It has ended, by a signal or with a status, which `how` names. */
  stopped(how: string): void;
  /** It never ran. `cause` is a clause for the user. */
  failed(cause: string): void;
}

/** A running `ctxfold stdio`. No method throws; a failure goes to the listener. */
export interface EngineProcess {
  /** Texts must arrive in the order of the calls. */
  send(text: string): void;
  /** Closes its standard input, after which it ends by itself. */
  end(): void;
  kill(): void;
}

/** Lists of JSON values by name, which outlast the host. No method rejects. */
export interface Shelf {
  /** Empty if there is none. Reading renews its lifetime. */
  read(name: string): Promise<unknown[]>;
  /** Makes the list this one value, and says whether that worked. */
  write(name: string, value: object): Promise<boolean>;
  /** Fails unless the list is as this shelf left it. */
  append(name: string, value: object): Promise<boolean>;
  remove(name: string): Promise<void>;
}

export interface ShelfRules {
  /** A value goes after it has been unused for this long. */
  lifetimeMs: number;
  /** While this says no, only a name that is there can be written. */
  mayAdd?(): boolean;
}

export interface Runtime {
  /** A variable of the host's environment. */
  variable(name: "CTXFOLD_DISABLE" | "CTXFOLD_DEADLINE_MS"): string | undefined;
  /** Throws where there is no engine. The listener is never called before this returns. */
  start(listener: Listener): EngineProcess;
  /** A host that stores each result as it was sent can do without. */
  files?: {
    shelf(folder: string, rules: ShelfRules): Shelf;
    /** Known without an engine: ctxfold/hosts in the user's state folder. */
    descriptionFolder(): string;
  };
}
