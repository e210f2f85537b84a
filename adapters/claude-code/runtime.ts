// Claude Code's plugins have no Node API, so the host holds the engine's process for them.
import { causeOf } from "../reporter.js";
import type { EngineProcess, Listener, Runtime } from "../runtime.js";
import type { Child, Host } from "./host.js";

/** The host takes at most 4 MiB in one write. */
const UNITS_PER_WRITE = 1024 * 1024;
/** How long the host may take to say that a process has ended. */
const EXIT_NOTICE_MS = 100;

function* piecesOf(text: string): Generator<string> {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + UNITS_PER_WRITE;
    if (text.codePointAt(end - 1)! > 0xffff) end++;
    yield text.slice(start, end);
  }
}

export function open($: Host, argv: string[]): Promise<Child> {
  try {
    return $.process.open({ argv }).then(({ token }) => ({ token }));
  } catch (cause) {
    throw new Error("this Claude Code is too old to run the engine; run `claude update`", {
      cause,
    });
  }
}

/** Passes on the standard output, and says how the process ended. */
export async function listen($: Host, child: Child, output: (text: string) => void) {
  for (;;) {
    const piece = await $.process.read(child);
    if ("exit" in piece) return piece.exit.signal ?? `exit status ${piece.exit.code}`;
    if (piece.stream === "stdout") output(piece.text);
  }
}

function start($: Host, command: string[], listener: Listener): EngineProcess {
  const opened = open($, [...command, "stdio"]);
  void opened.then(
    (child) => listen($, child, listener.output).catch(causeOf).then(listener.stopped),
    (error) => listener.failed(`${command.join(" ")} could not be started (${causeOf(error)})`),
  );
  // A write fails where the process is gone, which `listen` reports, or where an organization's
  // policy refuses its text. No answer will come then.
  const refused = (error: unknown): void =>
    void setTimeout(
      () => listener.failed(`Claude Code did not pass on a request (${causeOf(error)})`),
      EXIT_NOTICE_MS,
    );
  let writing: Promise<unknown> = Promise.resolve();
  const write = (work: (child: Child) => Promise<void>): void => {
    writing = writing.then(() => opened.then(work));
    writing.catch(refused);
  };
  return {
    send(whole) {
      for (const text of piecesOf(whole)) write((child) => $.process.send({ ...child, text }));
    },
    end: () => write((child) => $.process.end(child)),
    kill: () => void opened.then((child) => $.process.close(child)).catch(() => undefined),
  };
}

/** The plugin is loaded in place, from within the package. A copy of it has only the PATH. */
async function findCommand($: Host): Promise<string[]> {
  const named = await $.env.get("CTXFOLD_BINARY");
  if (named) return [named];
  const launcher = `${$.plugin.root}/../../bin/ctxfold`;
  return (await $.fs.exists(launcher)) ? ["node", launcher] : ["ctxfold"];
}

export async function runtimeOf($: Host): Promise<Runtime> {
  const variables = {
    CTXFOLD_DISABLE: await $.env.get("CTXFOLD_DISABLE"),
    CTXFOLD_DEADLINE_MS: await $.env.get("CTXFOLD_DEADLINE_MS"),
  };
  const command = await findCommand($);
  return { variable: (name) => variables[name], start: (listener) => start($, command, listener) };
}
