// The runtime of every host that has Node's API, as Bun does.
import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { findBinary } from "./binary.js";
import { Journal } from "./node-journal.js";
import type { EngineProcess, Listener, Runtime } from "./runtime.js";

/** Bun holds back a smaller write until the host's current task has ended. */
const UNBUFFERED_BYTES = 4096;
const AWAKE_MS = 1;

/** Waking a core takes longer than most answers, so the event loop keeps turning for a moment. */
function stayAwake(until = performance.now() + AWAKE_MS): void {
  if (performance.now() < until) setImmediate(stayAwake, until);
}

function start(listener: Listener): EngineProcess {
  const binary = findBinary();
  const child = spawn(binary, ["stdio"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
  child.on("error", ({ message }) =>
    listener.failed(`the engine at ${binary} could not be started (${message})`),
  );
  child.on("close", (code, signal) => listener.stopped(signal ?? `exit status ${code}`));
  child.stdin.on("error", () => undefined); // "close" follows, and says more
  child.stdout.setEncoding("utf8").on("data", (text: string) => listener.output(text));
  // An idle engine must not keep its host alive. While a call waits, its timer does.
  for (const handle of [child, child.stdin, child.stdout] as { unref?(): void }[]) handle.unref?.();
  return {
    send: (text) => void child.stdin.write(text.padStart(UNBUFFERED_BYTES), () => stayAwake()),
    end: () => void child.stdin.end(),
    kill: () => void child.kill("SIGKILL"),
  };
}

/** In the state folder as the engine finds it. */
function descriptionFolder(): string {
  const { XDG_STATE_HOME: named = "", HOME: home } = process.env;
  const state = isAbsolute(named) ? named : join(home || homedir(), ".local", "state");
  return join(state, "ctxfold", "hosts");
}

export const node: Runtime = {
  variable: (name) => process.env[name],
  start,
  files: { journal: (folder, name) => new Journal(folder, name), descriptionFolder },
};
