import type { Hooks } from "@opencode-ai/plugin";
import type { Client } from "../client.js";
import { textOf } from "../content.js";
import { exitCodeOf } from "../opencode.js";
import { metadataOf, type Output } from "../protocol.js";

type ToolCall = Parameters<NonNullable<Hooks["tool.execute.after"]>>[0];

/** A built-in tool's result has `output`. An MCP tool's is the server's own, with `content`. */
interface ToolResult {
  output?: string;
  metadata?: Record<string, unknown>;
  content?: { type: string; text?: string }[];
  isError?: boolean;
}

function outputOf({ output, metadata, content, isError }: ToolResult): Omit<Output, "tool"> {
  if (typeof output !== "string") return { text: textOf(content, "\n\n"), cutLater: true, isError };
  const file = metadata?.outputPath ?? metadata?.outputFile ?? metadata?.outputRef;
  const savedFile = metadata?.truncated === true && typeof file === "string" ? file : undefined;
  return { text: output, exitCode: exitCodeOf(metadata), savedFile };
}

/** Changes `result` in place. A subtask that failed has none. */
export async function foldResult(client: Client, given: ToolCall, result?: ToolResult) {
  if (!result) return;
  const { tool, sessionID, callID } = given;
  const conversation = client.conversation(sessionID);
  const call = { callId: callID, tool, arguments: given.args as unknown };
  // In code mode, a script's MCP calls have its id and a number, and it computes with their results.
  const script = result.output === undefined ? /^(.+)\/\d+$/.exec(callID)?.[1] : undefined;
  if (script) return void conversation.callsOf(script).push(call);
  const output = { ...call, ...outputOf(result) };
  const folded = await conversation.fold(output, conversation.endScript(callID));
  const metadata = metadataOf(folded);
  if (metadata) result.metadata = Object.assign(result.metadata ?? {}, metadata);
  if (folded?.view === undefined) return;
  if (typeof result.output === "string") return void (result.output = folded.view);
  const others = result.content?.filter(({ type }) => type !== "text") ?? [];
  result.content = [{ type: "text", text: folded.view }, ...others];
}
