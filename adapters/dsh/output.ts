// The host cuts some results before the hook. Their structured values lead back to the whole.
import { constants } from "node:fs";
import { open } from "node:fs/promises";
import type { ToolOutput } from "../protocol.js";

/** `status` is the host's closing lines, which stay after a view as they are. */
export type Output = Pick<ToolOutput, "text" | "whole" | "exitCode"> & { status?: string };

export const SHELL_TOOLS = ["bash", "pwsh"];

const LARGEST_SPILL = 64 * 1024 * 1024;

interface Stream {
  text: string;
  truncated: boolean;
  spillPath?: string;
}

interface Match {
  path: string;
  lineNumber: number;
  line: string;
}

interface Value {
  exitCode?: number | null;
  stdout?: Stream;
  stderr?: Stream;
  output?: unknown;
  matches?: Match[];
  paths?: string[];
}

/** Undefined for a command that was killed or has not ended. */
export function exitCodeOf(text: string): number | undefined {
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  if (/^\[(killed by signal:|stopped:|timed out after|still running after) /.test(lastLine))
    return undefined;
  return Number(/^\[exit code: (\d+)\]$/.exec(lastLine)?.[1] ?? 0);
}

/** Read here, not by the engine, because one output can lie in two files. */
async function readSpill(path: string): Promise<string> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const status = await file.stat();
    if (!status.isFile() || status.size > LARGEST_SPILL)
      throw new Error("a saved output is not a regular file of at most 64 MiB");
    const { buffer, bytesRead } = await file.read(Buffer.alloc(status.size), 0, status.size, 0);
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}

function joinStreams(out: string, error: string): string {
  if (!error) return out;
  return `${out}${out === "" || out.endsWith("\n") ? "" : "\n"}[stderr]\n${error}`;
}

function shown({ text, truncated, spillPath = "(unavailable)" }: Stream): string {
  return truncated ? `${text}\n[output truncated; full output: ${spillPath}]` : text;
}

/** A slow command goes on as a job. Its value has only the output so far, and remarks follow. */
function unfinishedOutput(text: string, soFar: unknown): Output | undefined {
  if (typeof soFar !== "string") return { text };
  if (/^\[some output was dropped from memory;/m.test(soFar)) return undefined;
  return text.startsWith(soFar) ? { text: soFar, status: text.slice(soFar.length) } : { text };
}

/** Undefined for a cut output that cannot be had whole: a view would hide the way to the rest. */
async function shellOutput(
  text: string,
  { stdout, stderr, exitCode, output: soFar }: Value,
  trustsSpills: boolean,
): Promise<Output | undefined> {
  if (!stdout || !stderr) return unfinishedOutput(text, soFar);
  const body = joinStreams(shown(stdout), shown(stderr));
  // Another plugin has changed the text, perhaps to hide something that the files still hold.
  if (!text.startsWith(body)) return { text, exitCode: exitCode ?? undefined };
  const output = { text: body, status: text.slice(body.length), exitCode: exitCode ?? undefined };
  const cut = [stdout, stderr].filter(({ truncated }) => truncated);
  if (cut.length === 0) return output;
  if (!trustsSpills || cut.some(({ spillPath }) => !spillPath)) return undefined;
  const read = async (stream: Stream): Promise<string> =>
    stream.truncated ? readSpill(stream.spillPath!) : stream.text;
  return { ...output, whole: joinStreams(await read(stdout), await read(stderr)) };
}

function listMatches(matches: Match[]): string {
  const files = new Map<string, string>();
  for (const { path, lineNumber, line } of matches)
    files.set(path, `${files.get(path) ?? path}\nLine ${lineNumber}: ${line}`);
  return [`Found ${matches.length} matches`, ...files.values()].join("\n\n");
}

export async function outputOf(
  tool: string,
  text: string,
  value: unknown,
  trustsSpills: boolean,
): Promise<Output | undefined> {
  const fields = (typeof value === "object" ? (value ?? {}) : {}) as Value;
  if (SHELL_TOOLS.includes(tool)) return shellOutput(text, fields, trustsSpills);
  if (tool === "grep" && fields.matches && /^Found \d+ of \d+ matches\n/.test(text))
    return { text, whole: listMatches(fields.matches) };
  if (tool === "glob" && fields.paths && /\n\(Showing \d+ of \d+ paths.*\)$/.test(text))
    return { text, whole: fields.paths.join("\n") };
  return { text };
}
