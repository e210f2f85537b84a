// Pi cuts a command's output before the hook. The result's structured form leads back to the whole.
import { textOf } from "../content.js";
import type { Part, ToolOutput } from "../protocol.js";
import type { ResultEvent } from "./host.js";

interface ShellResult {
  output?: string;
  truncated?: boolean;
  full_output_path?: string;
}

/** `status` is the host's closing line, where the whole output lacks it. */
type Output = Omit<ToolOutput, "conversation" | "tool"> & { status?: string };

/** The host has one flag for a tool that failed and for a command that did. */
export function outcomeOf(text: string, failed: boolean): Pick<Part, "exitCode" | "isError"> {
  const code = failed && /^Command exited with code (\d+)$/m.exec(text.slice(-1000))?.[1];
  return code ? { exitCode: Number(code) } : { isError: failed };
}

/** Undefined for a cut output that cannot be had whole: a view would hide the way to the rest. */
export function outputOf(event: ResultEvent): Output | undefined {
  const text = textOf(event.content);
  const output = { text, ...outcomeOf(text, event.isError) };
  const details = event.details as { fullOutputPath?: string } | null | undefined;
  if (!details?.fullOutputPath) return output;
  // The host drops this when another extension changes the text, perhaps to hide something.
  const shell = (event.structuredContent ?? {}) as ShellResult;
  if (shell.output === undefined) return undefined;
  const status = output.exitCode ? text.slice(text.lastIndexOf("\n\n")) : "";
  if (!shell.truncated) return { ...output, whole: shell.output + status };
  return { ...output, savedFile: details.fullOutputPath, status };
}
