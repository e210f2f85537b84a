import { Child, Refusal, Stopped } from "./child.js";
import type { Description, Replies, Setup } from "./protocol.js";
import { causeOf, type Reporter } from "./reporter.js";
import type { Runtime } from "./runtime.js";
import { scoreWords, type Scorer } from "./scorer.js";

/** Above the store's default wait for a lock, and ample for an output of 64 MiB. */
const DEADLINE_MS = 10_000;
/** The share of the deadline after which a plan stops, to be resumed by a further call. */
const PLAN_SHARE = 0.25;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** A second try where the engine died, for calls whose failure would cost a saving or a turn. */
export function againIfStopped<T>(call: () => Promise<T>): Promise<T> {
  return call().catch((error: unknown) => {
    if (error instanceof Stopped) return call();
    throw error;
  });
}

/** Starts the engine when it is first needed, and again after a fault, with growing pauses. */
export class Supervisor {
  /** What the latest engine to start has said. */
  described: Description | undefined;
  readonly timeLimitMs: number;
  readonly #deadlineMs: number;
  #child: Child | undefined;
  #opened: Promise<Description> | undefined;
  #faults = 0;
  #pausedUntil = 0;
  #lastFault: unknown = new Error("the engine has been closed");

  constructor(
    readonly setup: Setup,
    readonly runtime: Runtime,
    readonly reporter: Reporter,
    private readonly scorer?: Scorer,
  ) {
    this.#deadlineMs = Number(runtime.variable("CTXFOLD_DEADLINE_MS")) || DEADLINE_MS;
    this.timeLimitMs = Math.ceil(this.#deadlineMs * PLAN_SHARE);
  }

  /** Asks a process that ends at once. Undefined after a fault; a Refusal is thrown. */
  async describe(): Promise<Description | undefined> {
    try {
      this.#start();
      await this.#opened;
      await this.#stop();
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    return this.described;
  }

  async call<Op extends keyof Replies>(op: Op, request: object): Promise<Replies[Op]> {
    if (this.#child?.fault) this.#retire(this.#child, this.#child.fault);
    const child = this.#child ?? this.#start();
    try {
      // Each engine reads the configuration anew.
      if (this.#opened) this.reporter.opened(await this.#opened);
      const reply = await child.call(op, request);
      this.#faults = 0;
      return reply;
    } catch (error) {
      if (child.fault) this.#retire(child, child.fault);
      throw error;
    }
  }

  close(): Promise<void> {
    this.#pausedUntil = Infinity;
    return this.#stop();
  }

  async #stop(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    await child?.close();
  }

  #start(): Child {
    if (Date.now() < this.#pausedUntil) throw this.#lastFault;
    const { scorer, reporter } = this;
    const failed = (error: unknown): void =>
      reporter.failed(`the scorer failed (${causeOf(error)})`);
    const score = scorer && ((words: string[]) => scoreWords(scorer, words).catch(failed));
    try {
      const child = new Child(this.runtime, this.#deadlineMs, score);
      this.#opened = this.#open(child);
      return (this.#child = child);
    } catch (error) {
      this.#pause(error);
      throw error;
    }
  }

  async #open(child: Child): Promise<Description> {
    try {
      this.described = await child.call("open", this.setup);
      this.#opened = undefined;
      return this.described;
    } catch (error) {
      // A config file that was broken while the host ran may be mended, too.
      this.#retire(child, error);
      void child.close();
      throw error;
    }
  }

  #retire(child: Child, fault: unknown): void {
    if (this.#child !== child) return;
    this.#child = undefined;
    this.#pause(fault);
  }

  /** One fault is forgiven at once, so that a killed engine costs no request its saving. */
  #pause(fault: unknown): void {
    this.#lastFault = fault;
    const pause = this.#faults === 0 ? 0 : FIRST_PAUSE_MS * 4 ** (this.#faults - 1);
    this.#pausedUntil = Date.now() + Math.min(pause, LONGEST_PAUSE_MS);
    this.#faults++;
    this.reporter.failed(fault);
  }
}
