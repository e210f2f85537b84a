import type { Client } from "../client.js";
import { textOf } from "../content.js";
import { exitCodeOf } from "../opencode.js";
import { metadataOf, type Output } from "../protocol.js";
import type { Block, ToolCall, ToolOutcome, ToolResult } from "./host.js";

const SCRIPT_TOOL = "execute";
const CUT_FOOTER = /\n\n\[showing lines \d+-\d+ of \d+; full output saved to (.+)\]$/gm;

/** The tool's own text. A shell's is its first block; the later ones are the host's remarks. */
export function ownBlocks(tool: string, blocks: readonly Block[]): Block[] {
  const texts = blocks.filter((block) => block.type === "text");
  return tool === "shell" ? texts.slice(0, 1) : texts;
}

export function withOwnText(tool: string, blocks: readonly Block[], text: string): Block[] {
  const replaced = ownBlocks(tool, blocks);
  return [{ type: "text", text }, ...blocks.filter((block) => !replaced.includes(block))];
}

function outputOf(tool: string, text: string, metadata: ToolResult["metadata"] = {}): Output {
  const { truncated, outputPath } = metadata;
  if (tool === "shell") {
    // A command can print a footer too, so only the host's metadata says that there is one.
    const savedFile = truncated === true ? [...text.matchAll(CUT_FOOTER)].at(-1)?.[1] : undefined;
    return { tool, text, exitCode: exitCodeOf(metadata), savedFile };
  }
  // The host cuts a result after the hook, unless the tool says that it has seen to that.
  if (truncated === undefined) return { tool, text, cutLater: true };
  const savedFile = truncated && typeof outputPath === "string" ? outputPath : undefined;
  return { tool, text, savedFile };
}

/** A script's calls have its id, which is its own only within a message. */
const scriptOf = ({ messageID, id }: ToolCall): string => `${messageID} ${id}`;

/** A throw refuses the call, and its message goes to the model. */
export async function checkCall(client: Client, call: ToolCall): Promise<void> {
  const conversation = client.conversation(call.sessionID);
  if (call.tool === SCRIPT_TOOL) conversation.callsOf(scriptOf(call));
  const refusal = await conversation.checkCall({ tool: call.tool, arguments: call.input });
  if (refusal) throw new Error(refusal);
}

/** Changes `event` in place. */
export async function foldResult(client: Client, event: ToolOutcome): Promise<void> {
  const { tool, sessionID, id, input } = event;
  const conversation = client.conversation(sessionID);
  const call = { callId: id, tool, arguments: input };
  const running = tool !== SCRIPT_TOOL && conversation.scripts.get(scriptOf(event));
  if (running) return void running.push(call);
  const innerCalls = conversation.endScript(scriptOf(event));

  if (event.status === "error") {
    const folded = await conversation.fold({ ...call, text: event.error.message, isError: true });
    if (folded?.view !== undefined) event.error.message = folded.view;
    return;
  }
  const { content = [], metadata } = event.result;
  const blocks: readonly Block[] =
    typeof content === "string" ? [{ type: "text", text: content }] : content;
  const output = outputOf(tool, textOf(ownBlocks(tool, blocks)), metadata);
  const folded = await conversation.fold({ ...call, ...output }, innerCalls);
  const added = metadataOf(folded);
  if (!added) return;
  event.result = {
    ...event.result,
    content: folded?.view === undefined ? content : withOwnText(tool, blocks, folded.view),
    metadata: { ...metadata, ...added },
  };
}
