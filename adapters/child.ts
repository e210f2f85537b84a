import { toJson, type Replies } from "./protocol.js";
import type { EngineProcess, Runtime } from "./runtime.js";

/** The engine answered, and said no. The process itself is sound. */
export class Refusal extends Error {}

interface Waiter {
  id: number;
  resolve(reply: never): void;
  reject(error: Error): void;
}

const EXIT_WAIT_MS = 1000;

/** One engine process. After any fault of the process, every call fails. */
export class Child {
  readonly #process: EngineProcess;
  readonly #exited: Promise<void>;
  readonly #deadlineMs: number;
  readonly #waiters: Waiter[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #unread = "";
  #lastId = 0;
  #fault: Error | undefined;

  constructor(runtime: Runtime, deadlineMs: number) {
    this.#deadlineMs = deadlineMs;
    let exited: () => void;
    this.#exited = new Promise((resolve) => (exited = resolve));
    const end = (cause: string): void => {
      this.#fail(cause);
      exited();
    };
    this.#process = runtime.start({
      output: (text) => this.#read(text),
      stopped: (how) => end(`the engine stopped (${how})`),
      failed: end,
    });
  }

  get fault(): Error | undefined {
    return this.#fault;
  }

  call<Op extends keyof Replies>(op: Op, request: object): Promise<Replies[Op]> {
    return new Promise((resolve, reject) => {
      if (this.#fault) throw this.#fault;
      const id = ++this.#lastId;
      this.#process.send(toJson({ id, op, ...request }) + "\n");
      if (this.#waiters.push({ id, resolve, reject }) === 1) this.#watch();
    });
  }

  /** Lets the engine answer what it has been asked and end. */
  async close(): Promise<void> {
    this.#process.end();
    if (await this.#exitsSoon()) return;
    this.#process.kill();
    await this.#exitsSoon();
  }

  #exitsSoon(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(false), EXIT_WAIT_MS);
      void this.#exited.then(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }

  /** Each reply has its own deadline, from the moment when the engine can turn to it. */
  #watch(): void {
    clearTimeout(this.#timer);
    if (this.#waiters.length === 0) return;
    this.#timer = setTimeout(
      () => this.#fail(`the engine did not answer within ${this.#deadlineMs} ms`),
      this.#deadlineMs,
    );
  }

  #read(chunk: string): void {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      this.#deliver(this.#unread + chunk.slice(start, end));
      this.#unread = "";
      start = end + 1;
    }
    this.#unread += chunk.slice(start);
  }

  #deliver(frame: string): void {
    const reply = parseReply(frame);
    const waiter = this.#waiters[0];
    const refused = typeof reply?.error === "string";
    if (!reply || !waiter || (reply.id !== waiter.id && !refused))
      return this.#fail("the engine sent a garbled frame");
    this.#waiters.shift();
    this.#watch();
    if (refused) waiter.reject(new Refusal(reply.error));
    else waiter.resolve(reply as never);
  }

  #fail(cause: string): void {
    if (this.#fault) return;
    this.#fault = new Error(cause);
    clearTimeout(this.#timer);
    this.#process.kill();
    for (const waiter of this.#waiters.splice(0)) waiter.reject(this.#fault);
  }
}

function parseReply(frame: string): { id?: number; error?: string } | null {
  try {
    return JSON.parse(frame) as { id?: number; error?: string } | null;
  } catch {
    return null;
  }
}
