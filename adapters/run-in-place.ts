import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/**
 * Runs a program with this process's streams and signals, and after `cleanUp` ends as it did.
 * Rejects if it cannot be started.
 */
export async function runInPlace(
  program: string,
  args: string[],
  env?: NodeJS.ProcessEnv,
  cleanUp?: () => Promise<void>,
): Promise<void> {
  // A terminal's Ctrl-C reaches the child by itself, and a second one would cut its ending short.
  const reachesBoth = process.platform === "win32" || isatty(2);
  // Listening comes first: a signal that ended this process alone would leave the child running.
  for (const signal of SIGNALS)
    process.on(signal, () => (signal === "SIGINT" && reachesBoth) || child.kill(signal));
  const child = spawn(program, args, { stdio: "inherit", env });
  const [status, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
  await cleanUp?.();
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  process.exit(status ?? 1);
}
