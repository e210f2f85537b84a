// The host cuts some results before the hook. Their structured values lead back to the whole.
import type { Output as ToolOutput } from "../protocol.js";

type Output = Pick<ToolOutput, "text" | "whole" | "savedParts">;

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
  stdout?: Stream;
  stderr?: Stream;
  output?: unknown;
  matches?: Match[];
  paths?: string[];
}

/** What the host puts between the two streams. */
function divider(out: string, error: string): string {
  if (!error) return "";
  return `${out === "" || out.endsWith("\n") ? "" : "\n"}[stderr]\n`;
}

function shown({ text, truncated, spillPath = "(unavailable)" }: Stream): string {
  return truncated ? `${text}\n[output truncated; full output: ${spillPath}]` : text;
}

/** A slow command goes on as a job. Its value has only the output so far, and remarks follow. */
function unfinishedOutput(text: string, soFar: unknown): Output | undefined {
  if (typeof soFar !== "string") return { text };
  if (/^\[some output was dropped from memory;/m.test(soFar)) return undefined;
  return text.startsWith(soFar) ? { text, whole: soFar } : { text };
}

/** Undefined for a cut output that cannot be had whole: a view would hide the way to the rest. */
function shellOutput(text: string, { stdout, stderr, output: soFar }: Value): Output | undefined {
  if (!stdout || !stderr) return unfinishedOutput(text, soFar);
  const body = shown(stdout) + divider(shown(stdout), shown(stderr)) + shown(stderr);
  // Another plugin has changed the text, perhaps to hide something that the files still hold.
  if (!text.startsWith(body)) return { text };
  const cut = [stdout, stderr].filter(({ truncated }) => truncated);
  if (cut.length === 0) return text === body ? { text } : { text, whole: body };
  if (cut.some(({ spillPath }) => !spillPath)) return undefined;
  const whole = (stream: Stream): { file: string } | { text: string } =>
    stream.truncated ? { file: stream.spillPath! } : { text: stream.text };
  // A cut stream keeps its end, so the divider is the same for the whole.
  const between = { text: divider(stdout.text, stderr.text) };
  return { text, savedParts: [whole(stdout), between, whole(stderr)] };
}

function listMatches(matches: Match[]): string {
  const files = new Map<string, string>();
  for (const { path, lineNumber, line } of matches)
    files.set(path, `${files.get(path) ?? path}\nLine ${lineNumber}: ${line}`);
  return [`Found ${matches.length} matches`, ...files.values()].join("\n\n");
}

export function outputOf(tool: string, text: string, value: unknown): Output | undefined {
  const fields = (typeof value === "object" ? (value ?? {}) : {}) as Value;
  if (tool === "bash" || tool === "pwsh") return shellOutput(text, fields);
  if (tool === "grep" && fields.matches && /^Found \d+ of \d+ matches\n/.test(text))
    return { text, whole: listMatches(fields.matches) };
  if (tool === "glob" && fields.paths && /\n\(Showing \d+ of \d+ paths.*\)$/.test(text))
    return { text, whole: fields.paths.join("\n") };
  return { text };
}
