import { spawn, type ChildProcessByStdio } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { toJson, type Replies } from "./protocol.js";

/** The engine answered, and said no. The process itself is sound. */
export class Refusal extends Error {}

interface Waiter {
  id: number;
  resolve(reply: never): void;
  reject(error: Error): void;
}

/** Node's pipes have these; Bun's may not. */
interface Handle {
  ref?(): void;
  unref?(): void;
}

const EXIT_WAIT_MS = 1000;

/** One engine process. After any fault of the process, every call fails. */
export class Child {
  readonly #process: ChildProcessByStdio<Writable, Readable, null>;
  readonly #exited: Promise<void>;
  readonly #deadlineMs: number;
  readonly #waiters: Waiter[] = [];
  #timer: NodeJS.Timeout | undefined;
  #unread = "";
  #lastId = 0;
  #fault: Error | undefined;

  constructor(binary: string, deadlineMs: number) {
    this.#deadlineMs = deadlineMs;
    this.#process = spawn(binary, ["stdio"], { stdio: ["pipe", "pipe", "ignore"] });
    this.#exited = new Promise((resolve) => {
      this.#process.on("error", (error) => {
        this.#fail(`the engine at ${binary} could not be started (${error.message})`);
        resolve();
      });
      this.#process.on("close", (code, signal) => {
        this.#fail(`the engine stopped (${signal ?? `exit status ${code}`})`);
        resolve();
      });
    });
    this.#process.stdin.on("error", () => undefined); // "close" follows, and says more
    this.#process.stdout.setEncoding("utf8").on("data", (chunk: string) => this.#read(chunk));
    // An idle engine must not keep its host alive. While a call waits, its timer does.
    for (const handle of [this.#process, this.#process.stdin, this.#process.stdout])
      (handle as Handle).unref?.();
  }

  get fault(): Error | undefined {
    return this.#fault;
  }

  call<Op extends keyof Replies>(op: Op, request: object): Promise<Replies[Op]> {
    return new Promise((resolve, reject) => {
      if (this.#fault) throw this.#fault;
      const id = ++this.#lastId;
      this.#process.stdin.write(toJson({ id, op, ...request }) + "\n");
      if (this.#waiters.push({ id, resolve, reject }) === 1) this.#watch();
    });
  }

  /** Lets the engine answer what it has been asked and end. */
  async close(): Promise<void> {
    this.#process.stdin.end();
    const timer = setTimeout(() => this.#process.kill("SIGKILL"), EXIT_WAIT_MS);
    await Promise.race([
      this.#exited,
      new Promise((resolve) => setTimeout(resolve, 2 * EXIT_WAIT_MS).unref()),
    ]);
    clearTimeout(timer);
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
    this.#process.kill("SIGKILL");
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
