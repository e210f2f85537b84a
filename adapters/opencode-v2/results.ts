import type { Client } from "../client.js";
import { underLimit } from "../host-limit.js";
import { metadataOf, OUTPUT_LIMIT } from "../opencode.js";
import type { ToolOutput } from "../protocol.js";
import { Scripts } from "../scripts.js";
import { textOf, withText } from "./blocks.js";
import type { Block, ToolCall, ToolOutcome, ToolResult } from "./host.js";

const SCRIPT_TOOL = "execute";
const TIMEOUT_NOTE = "\n\nCommand exceeded timeout of ";
const CUT_FOOTER = /\n\n\[showing lines \d+-\d+ of \d+; full output saved to (.+)\]$/;

type Output = Omit<ToolOutput, "conversation" | "tool"> & { note?: string };

/** A command can print a footer too, so only the host's metadata says that there is one. */
function shellOutput(text: string, { exit, truncated, timeout }: Record<string, unknown>): Output {
  const noteStart = timeout === true ? text.lastIndexOf(TIMEOUT_NOTE) : -1;
  const output = noteStart < 0 ? text : text.slice(0, noteStart);
  return {
    text: output,
    note: text.slice(output.length),
    exitCode: typeof exit === "number" ? exit : undefined,
    savedFile: truncated === true ? CUT_FOOTER.exec(output)?.[1] : undefined,
  };
}

function outputOf(tool: string, text: string, metadata: ToolResult["metadata"] = {}): Output {
  if (tool === "shell") return shellOutput(text, metadata);
  // The host cuts a result after the hook, unless the tool says that it has seen to that.
  if (metadata.truncated === undefined) return underLimit({ text }, OUTPUT_LIMIT);
  const { truncated, outputPath } = metadata;
  return { text, savedFile: truncated && typeof outputPath === "string" ? outputPath : undefined };
}

/** Folds tool results as they arrive. */
export class Results {
  readonly #client: Client;
  readonly #scripts = new Scripts();

  constructor(client: Client) {
    this.#client = client;
  }

  before({ tool, messageID, id }: ToolCall): void {
    if (tool === SCRIPT_TOOL) this.#scripts.callsOf(messageID, id);
  }

  async after(event: ToolOutcome): Promise<void> {
    const { tool, sessionID, messageID, id, input } = event;
    const call = { conversation: sessionID, callId: id, tool, arguments: input };
    if (tool !== SCRIPT_TOOL && this.#scripts.isRunning(messageID, id))
      return void this.#scripts.callsOf(messageID, id).push(call);
    const innerCalls = this.#scripts.end(messageID, id);

    if (event.status === "error") {
      const folded = await this.#client.fold({ ...call, text: event.error.message, isError: true });
      if (folded?.view !== undefined) event.error.message = folded.view;
      return;
    }
    const { content = [], metadata } = event.result;
    const blocks: readonly Block[] =
      typeof content === "string" ? [{ type: "text", text: content }] : content;
    const { note = "", ...output } = outputOf(tool, textOf(tool, blocks), metadata);
    const folded = await this.#client.fold({ ...call, ...output }, innerCalls);
    const added = folded && metadataOf(folded);
    if (!added) return;
    event.result = {
      ...event.result,
      content: folded.view === undefined ? content : withText(tool, blocks, folded.view + note),
      metadata: { ...metadata, ...added },
    };
  }
}
