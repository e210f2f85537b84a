import { Deadline } from "./deadline.js";
import { toJson, type Replies } from "./protocol.js";
import type { EngineProcess, Runtime } from "./runtime.js";

/** The engine answered, and said no. The process itself is sound. */
export class Refusal extends Error {}

/** The process ended. Unlike one that hangs, it has cost no time. */
export class Stopped extends Error {}

/** Never rejects. Undefined makes the engine leave the output as it is. */
type ScoreWords = (words: string[]) => Promise<unknown>;

interface Waiter {
  id: number;
  frame: string;
  resolve(reply: never): void;
  reject(error: Error): void;
}

const EXIT_WAIT_MS = 1000;
/** The engine has to read a frame before it can keep to a time limit. */
const CHARS_PER_DEADLINE = 32 * 1024 * 1024;

/** One engine process. After any fault of the process, every call fails. */
export class Child {
  fault: Error | undefined;
  readonly #process: EngineProcess;
  readonly #exited: Promise<void>;
  #stopWaiting!: () => void;
  readonly #waiters: Waiter[] = [];
  readonly #deadline = new Deadline();
  #unread = "";
  #lastId = 0;

  constructor(
    runtime: Runtime,
    private readonly deadlineMs: number,
    private readonly score?: ScoreWords,
  ) {
    this.#exited = new Promise((resolve) => (this.#stopWaiting = resolve));
    const end = (fault: Error): void => {
      this.#fail(fault);
      this.#stopWaiting();
    };
    this.#process = runtime.start({
      output: (text) => this.#read(text),
      stopped: (how) => end(new Stopped(`the engine stopped (${how})`)),
      failed: (cause) => end(new Error(cause)),
    });
  }

  call<Op extends keyof Replies>(op: Op, request: object): Promise<Replies[Op]> {
    return new Promise((resolve, reject) => {
      if (this.fault) throw this.fault;
      const id = ++this.#lastId;
      const frame = toJson({ id, op, ...request }) + "\n";
      if (!this.score) this.#process.send(frame);
      if (this.#waiters.push({ id, frame, resolve, reject }) === 1) this.#turnToNext();
    });
  }

  /** Lets the engine answer what it has been sent and end. */
  async close(): Promise<void> {
    this.#process.end();
    const killing = setTimeout(() => this.#process.kill(), EXIT_WAIT_MS);
    const leaving = setTimeout(this.#stopWaiting, 2 * EXIT_WAIT_MS);
    await this.#exited;
    [killing, leaving].forEach(clearTimeout);
  }

  /**
   * Each reply has its own deadline, from the moment when the engine can turn to it. An engine that
   * may ask for scores takes the next line for the answer, so it gets its frames one at a time.
   */
  #turnToNext(): void {
    const waiter = this.#waiters[0];
    if (!waiter) return this.#deadline.clear();
    if (this.score) this.#process.send(waiter.frame);
    this.#waitFor("engine", waiter.frame.length);
  }

  #waitFor(who: "engine" | "scorer", frameLength = 0): void {
    this.#deadline.set(this.deadlineMs * (1 + frameLength / CHARS_PER_DEADLINE), () =>
      this.#fail(new Error(`the ${who} did not answer within ${this.deadlineMs} ms`)),
    );
  }

  #read(chunk: string): void {
    const frames = chunk.split("\n");
    frames[0] = this.#unread + frames[0];
    this.#unread = frames.pop()!;
    for (const frame of frames) this.#deliver(frame);
  }

  #deliver(frame: string): void {
    const reply = parseReply(frame);
    const waiter = this.#waiters[0];
    if (reply?.score && this.score) return void this.#answer(this.score, reply.score);
    const refused = typeof reply?.error === "string";
    if (!reply || !waiter || (reply.id !== waiter.id && !refused))
      return this.#fail(new Error("the engine sent a garbled frame"));
    this.#waiters.shift();
    this.#turnToNext();
    if (refused) waiter.reject(new Refusal(reply.error));
    else waiter.resolve(reply as never);
  }

  /** The engine waits in the middle of a fold, so the scorer has a deadline for each chunk. */
  async #answer(score: ScoreWords, words: string[]): Promise<void> {
    this.#waitFor("scorer");
    const scores = (await score(words)) ?? null;
    if (this.fault) return;
    this.#process.send(toJson({ scores }) + "\n");
    this.#waitFor("engine", this.#waiters[0]?.frame.length);
  }

  #fail(fault: Error): void {
    if (this.fault) return;
    this.fault = fault;
    this.#deadline.clear();
    this.#process.kill();
    for (const waiter of this.#waiters.splice(0)) waiter.reject(fault);
  }
}

function parseReply(frame: string) {
  try {
    return JSON.parse(frame) as { id?: number; error?: string; score?: string[] } | null;
  } catch {
    return null;
  }
}
