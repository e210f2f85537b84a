import type { Hooks } from "@opencode-ai/plugin";
import type { Client } from "../client.js";
import { underLimit } from "../host-limit.js";
import { metadataOf, OUTPUT_LIMIT } from "../opencode.js";
import type { ToolOutput } from "../protocol.js";
import { exitCodeOf } from "./history.js";

type ToolCall = Parameters<NonNullable<Hooks["tool.execute.after"]>>[0];
type Fold = (output: Omit<ToolOutput, "conversation" | "tool">) => Promise<string | undefined>;

interface Metadata {
  exit?: unknown;
  truncated?: unknown;
  outputPath?: unknown;
  outputFile?: unknown;
  outputRef?: unknown;
}

/** A built-in tool's result has `output`. An MCP tool's is the server's own, with `content`. */
interface ToolResult {
  output?: string;
  metadata?: Metadata;
  content?: { type: string; text?: string }[];
  isError?: boolean;
}

function savedFileOf(metadata: Metadata = {}): string | undefined {
  const file = metadata.outputPath ?? metadata.outputFile ?? metadata.outputRef;
  return metadata.truncated === true && typeof file === "string" ? file : undefined;
}

/** The host's advice after a command that timed out or was aborted. */
function shellNoteOf(output: string): string {
  if (!output.endsWith("\n</shell_metadata>")) return "";
  const start = output.lastIndexOf("\n\n<shell_metadata>\n");
  return start < 0 ? "" : output.slice(start);
}

async function foldOutput(output: string, result: ToolResult, fold: Fold): Promise<void> {
  const note = shellNoteOf(output);
  const view = await fold({
    text: output.slice(0, output.length - note.length),
    exitCode: exitCodeOf(result.metadata),
    savedFile: savedFileOf(result.metadata),
  });
  if (view === undefined) return;
  // The marker stays on the last line, where the planner looks for it.
  const marker = Math.max(view.trimEnd().lastIndexOf("\n"), 0);
  result.output = view.slice(0, marker) + note + view.slice(marker);
}

async function foldContent(result: ToolResult, fold: Fold): Promise<void> {
  const { content = [], isError } = result;
  const text = content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
  const view = await fold({ ...underLimit({ text }, OUTPUT_LIMIT), isError });
  if (view === undefined) return;
  result.content = [{ type: "text", text: view }, ...content.filter(({ type }) => type !== "text")];
}

/** Changes `result` in place. A subtask that failed has none. */
export async function foldResult(
  client: Client,
  { tool, sessionID, callID, args }: ToolCall,
  result: ToolResult | undefined,
): Promise<void> {
  if (!result) return;
  const call = { conversation: sessionID, callId: callID, tool, arguments: args as unknown };
  const fold: Fold = async (output) => {
    const folded = await client.fold({ ...call, ...output });
    const metadata = folded && metadataOf(folded);
    if (metadata) result.metadata = Object.assign(result.metadata ?? {}, metadata);
    return folded?.view;
  };
  if (typeof result.output === "string") await foldOutput(result.output, result, fold);
  else await foldContent(result, fold);
}
