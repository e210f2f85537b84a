import { Child, Refusal } from "./child.js";
import type { Description, Replies, Setup } from "./protocol.js";
import type { Runtime } from "./runtime.js";

/** Above the store's default wait for a lock, and ample for an output of 64 MiB. */
const DEADLINE_MS = 10_000;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** Starts the engine when it is first needed, and again after a fault, with growing pauses. */
export class Supervisor {
  onFault: ((fault: Error) => void) | undefined;
  readonly #setup: Setup;
  readonly #runtime: Runtime;
  readonly #deadlineMs: number;
  #child: Child | undefined;
  #opened: Promise<unknown> | undefined;
  #faults = 0;
  #pausedUntil = 0;
  #lastFault = new Error("the engine has been closed");

  constructor(setup: Setup, runtime: Runtime) {
    this.#runtime = runtime;
    this.#deadlineMs = Number(runtime.variable("CTXFOLD_DEADLINE_MS")) || DEADLINE_MS;
    this.#setup = setup;
  }

  /** Checks the configuration in a process that ends at once. Throws a Refusal if it is invalid. */
  async describe(): Promise<Description> {
    const child = new Child(this.#runtime, this.#deadlineMs);
    try {
      return await child.call("open", this.#setup);
    } finally {
      await child.close();
    }
  }

  async call<Op extends keyof Replies>(op: Op, request: object): Promise<Replies[Op]> {
    const child = this.#running();
    try {
      if (this.#opened) await this.#opened;
      const reply = await child.call(op, request);
      this.#faults = 0;
      return reply;
    } catch (error) {
      if (child.fault) this.#retire(child, child.fault);
      throw error;
    }
  }

  async close(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    this.#pausedUntil = Infinity;
    await child?.close();
  }

  #running(): Child {
    if (this.#child?.fault) this.#retire(this.#child, this.#child.fault);
    if (this.#child) return this.#child;
    if (Date.now() < this.#pausedUntil) throw this.#lastFault;
    const child = new Child(this.#runtime, this.#deadlineMs);
    this.#opened = child.call("open", this.#setup).then(
      () => (this.#opened = undefined),
      (error: Error) => {
        // A config file was broken while the host ran; it may be mended, too.
        if (error instanceof Refusal) void child.close();
        this.#retire(child, error);
        throw error;
      },
    );
    return (this.#child = child);
  }

  /** One fault is forgiven at once, so that a killed engine costs no request its cache. */
  #retire(child: Child, fault: Error): void {
    if (this.#child !== child) return;
    this.#child = undefined;
    this.#lastFault = fault;
    const pause = this.#faults === 0 ? 0 : FIRST_PAUSE_MS * 4 ** (this.#faults - 1);
    this.#pausedUntil = Date.now() + Math.min(pause, LONGEST_PAUSE_MS);
    this.#faults++;
    this.onFault?.(fault);
  }
}
