// The package's command: runs the engine with this process's arguments, streams and signals.
import { spawn } from "node:child_process";
import { isatty } from "node:tty";
import { findBinary, packageRoot } from "./binary.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const NOT_FOUND = 127;

function fail(error: unknown): never {
  console.error(`ctxfold: ${(error as Error).message}`);
  process.exit(NOT_FOUND);
}

function launch(engine: string): void {
  // An engine from a package of its own cannot tell which package the hosts should load.
  const env = { ...process.env, CTXFOLD_PACKAGE: packageRoot };
  const child = spawn(engine, process.argv.slice(2), { stdio: "inherit", env });
  // A terminal's Ctrl-C reaches the engine by itself, and a second one would cut its ending short.
  const reachesBoth = process.platform === "win32" || isatty(2);
  for (const signal of SIGNALS) {
    process.on(signal, () => (signal === "SIGINT" && reachesBoth) || child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

try {
  launch(findBinary());
} catch (error) {
  fail(error);
}
