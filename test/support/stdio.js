// The engine as a child process, spoken to in raw frames, with no adapter in between.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { engine } from "./sandbox.js";

export class StdioEngine {
  #waiting = [];

  /** `wrapper` is a command that runs its remaining arguments in the same process. */
  constructor(sandbox, options = {}, wrapper = []) {
    const [program, ...args] = [...wrapper, engine, "stdio"];
    this.child = spawn(program, args, { env: sandbox.env, stdio: ["pipe", "pipe", "inherit"] });
    this.child.stdin.on("error", () => {}); // a killed engine shows in its replies
    createInterface({ input: this.child.stdout }).on("line", (line) => {
      if (line.endsWith("}")) this.#waiting.shift()(line);
    });
    this.ended = once(this.child, "close").then(() => {
      for (const resolve of this.#waiting.splice(0)) resolve();
      this.#waiting = undefined;
    });
    sandbox.adopt(this.child, this.ended);
    this.opened = this.send({
      op: "open",
      host: "test",
      worktree: sandbox.project,
      options: JSON.stringify(options),
    });
  }

  /** Resolves to the reply, or to an error if the engine ends first. */
  async send(frame) {
    const line = await new Promise((resolve) => {
      if (!this.#waiting) return resolve();
      this.#waiting.push(resolve);
      this.child.stdin.write(JSON.stringify(frame) + "\n");
    });
    try {
      return JSON.parse(line);
    } catch {
      return { error: "the engine ended" };
    }
  }

  fold(text, conversation = "a") {
    return this.send({ op: "fold", conversation, tool: "bash", text });
  }

  /** The first page of an original, unless `more` says otherwise. */
  async retrieve(hash, conversation = "a", more = { mode: "full" }) {
    const name = "headroom_retrieve";
    const request = {
      op: "tool",
      conversation,
      name,
      arguments: JSON.stringify({ hash, ...more }),
    };
    const { text, error } = await this.send(request);
    return text ?? error;
  }

  residentMegabytes() {
    const status = readFileSync(`/proc/${this.child.pid}/status`, "utf8");
    return (status.match(/VmRSS:\s*(\d+) kB/)[1] * 1024) / 1e6;
  }

  close() {
    this.child.stdin.end();
    return this.ended;
  }
}

/** What SQLite's own shell prints for a script. */
export function sqlite(file, script) {
  return execFileSync("sqlite3", ["-bail", file], { input: script, encoding: "utf8" }).trim();
}
