import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import { homedir } from "node:os";
import { join } from "node:path";
import { Client, type Report } from "../client.js";
import { toJson, type Folded } from "../protocol.js";
import { applyViews, exitCodeOf, toMessage } from "./history.js";
import { toolsOf } from "./tools.js";

type AfterHook = NonNullable<Hooks["tool.execute.after"]>;
type ToolCall = Parameters<AfterHook>[0];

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

function reporterFor({ client }: PluginInput): Report {
  return (level, message) => {
    const attempt = async (): Promise<void> => {
      await client.app.log({ body: { service: "ctxfold", level, message } });
      if (level === "warn") await client.tui.showToast({ body: { message, variant: "warning" } });
    };
    attempt().catch(() => console.error(message));
  };
}

function savedFileOf(metadata: Metadata = {}): string | undefined {
  const file = metadata.outputPath ?? metadata.outputFile ?? metadata.outputRef;
  return metadata.truncated === true && typeof file === "string" ? file : undefined;
}

/** The host adds this after a command that timed out or was aborted; the saved file lacks it. */
function shellNoteOf(output: string): string {
  const start = Math.max(
    output.lastIndexOf("\n\n<shell_metadata>"),
    output.lastIndexOf("\n\n<bash_metadata>"),
  );
  return start >= 0 && output.trimEnd().endsWith("_metadata>") ? output.slice(start) : "";
}

function annotate(
  result: ToolResult,
  { hash, strategy, tokensBefore, tokensAfter, trace }: Folded,
): void {
  if (!hash && !trace) return;
  result.metadata = Object.assign(result.metadata ?? {}, {
    ctxfold: { hash, strategy, tokensBefore, tokensAfter, trace },
  });
}

async function foldResult(
  client: Client,
  { tool, sessionID, callID, args }: ToolCall,
  result: ToolResult,
): Promise<void> {
  const { output, metadata, content, isError } = result;
  const blocks = content?.filter(({ type }) => type === "text") ?? [];
  const text = output ?? blocks.map((block) => block.text).join("\n\n");
  const savedFile = savedFileOf(metadata);
  const call = { conversation: sessionID, callId: callID, tool, arguments: args as unknown };
  const folded = await client.fold({
    ...call,
    text,
    exitCode: exitCodeOf(metadata),
    isError,
    savedFile,
  });
  if (!folded) return;
  annotate(result, folded);
  if (folded.view === undefined) return;
  if (output !== undefined) result.output = folded.view + (savedFile ? shellNoteOf(output) : "");
  else
    result.content = [
      { type: "text", text: folded.view },
      ...(content ?? []).filter(({ type }) => type !== "text"),
    ];
}

/** Where both OpenCode versions keep their data, outside the worktree. */
export function openCodeDataFolder(): string {
  return join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode");
}

export async function server(input: PluginInput, options: unknown = {}): Promise<Hooks> {
  const setup = {
    host: "opencode-v1",
    // Outside a git repository the host's worktree is "/", which must not become a trusted root.
    worktree: input.worktree && input.worktree !== "/" ? input.worktree : input.directory,
    options: toJson(options ?? {}),
    spillFolders: [join(openCodeDataFolder(), "tool-output")],
  };
  const client = await Client.open(setup, reporterFor(input));
  if (!client) return {};
  const hook =
    <Args extends unknown[]>(work: (...args: Args) => unknown) =>
    async (...args: Args): Promise<void> =>
      void (await client.guard(() => work(...args)));

  return {
    tool: toolsOf(client),
    "tool.execute.after": hook((call, result) => foldResult(client, call, result)),
    "chat.message": hook(({ sessionID }, { parts }) => {
      const texts = parts.flatMap((part) =>
        part.type === "text" && !part.synthetic ? [part.text] : [],
      );
      client.setUserRequest(sessionID, texts.join("\n"));
    }),
    "chat.params": hook(({ sessionID, agent, model: { cost, limit, providerID } }) => {
      if (agent === "title") return; // a small model's request, beside the conversation
      client.setModel(sessionID, {
        inputPrice: cost?.input,
        outputPrice: cost?.output,
        cacheReadPrice: cost?.cache?.read,
        cacheWritePrice: cost?.cache?.write,
        contextLimit: limit?.context,
        provider: providerID,
      });
    }),
    "experimental.chat.messages.transform": hook(async (_input, { messages }) => {
      const conversation = messages.at(-1)?.info.sessionID;
      if (conversation)
        applyViews(messages, await client.plan(conversation, messages.map(toMessage)));
    }),
    event: hook(async ({ event }) => {
      if (event.type === "session.deleted") await client.forget(event.properties.info.id);
      if (event.type !== "session.created") return;
      const { id, parentID } = event.properties.info;
      if (parentID) await client.link(id, parentID);
    }),
    dispose: hook(() => client.close()),
  };
}
