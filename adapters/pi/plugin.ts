// The extension for Pi. The host loads it anew for each session that the user starts or opens.
import { Client } from "../client.js";
import { COMMAND, runCommand } from "../command.js";
import { textOf, withText } from "../content.js";
import type { Conversation } from "../conversation.js";
import { node } from "../node.js";
import { metadataOf, RETRIEVE, type Model, type Output, type ToolDefinition } from "../protocol.js";
import type { Report } from "../reporter.js";
import { amendCompaction, Compactions } from "./compaction.js";
import { History } from "./history.js";
import type { Context, Events, HostModel, Pi, ResultEvent } from "./host.js";

const IDLE_WARMING_MS = 30 * 60_000;

/** The model reads none of these. */
function reporterFor({ hasUI, ui }: Context): Report {
  return (level, message) => {
    if (level === "notice") ui.setStatus("ctxfold", message);
    if (level !== "warn") return;
    if (hasUI) ui.notify(message, "warning");
    else console.error(message);
  };
}

function toModel(model: HostModel, cacheWarming = "idle"): Model {
  const { id, provider, api, compat, contextWindow: contextLimit, cost, promptCache } = model;
  const seconds = promptCache?.[process.env.PI_CACHE_RETENTION === "long" ? "long" : "short"];
  return {
    id,
    provider,
    // Only for such models does the host ask the provider to drop voided reasoning.
    route: compat?.supportsMidConvoEffort ? `${api}+binding` : api,
    contextLimit,
    inputPrice: cost.input,
    outputPrice: cost.output,
    cacheReadPrice: cost.cacheRead,
    cacheWritePrice: cost.cacheWrite,
    cacheLifetimeMs: seconds && seconds * 1000,
    // The host warms only a cache whose lifetime it knows.
    keepsWarmMs: seconds && cacheWarming === "idle" ? IDLE_WARMING_MS : undefined,
  };
}

const idOf = ({ sessionManager }: Context): string => sessionManager.getSessionId();

function toolOf(client: Client, definition: ToolDefinition): object {
  return {
    ...definition,
    label: definition.name,
    async execute(_id: string, args: unknown, _signal: never, _update: never, context: Context) {
      const text = await client.conversation(idOf(context)).callTool(definition.name, args);
      return { content: [{ type: "text", text }], details: {} };
    },
  };
}

/** Undefined for a cut output that cannot be had whole: a view would hide the way to the rest. */
function outputOf(event: ResultEvent): Omit<Output, "tool"> | undefined {
  const output = { text: textOf(event.content), isError: event.isError };
  const savedFile = event.details?.fullOutputPath;
  if (!savedFile) return output;
  // The host drops this when another extension changes the text, perhaps to hide something.
  const shell = event.structuredContent;
  if (shell?.output === undefined) return undefined;
  return shell.truncated ? { ...output, savedFile } : { ...output, whole: shell.output };
}

async function foldResult(conversation: Conversation, event: ResultEvent) {
  const { toolCallId: callId, parentToolCallId, details, structuredContent } = event;
  const call = { tool: event.toolName, arguments: event.input };
  const innerCalls = conversation.endScript(callId) ?? [];
  // What a script receives is data for it, and only its own result goes to the model.
  if (parentToolCallId)
    return void conversation.callsOf(parentToolCallId).push(call, ...innerCalls);
  const output = outputOf(event);
  if (!output?.text) return undefined;
  const folded = await conversation.fold({ ...call, ...output, callId }, innerCalls);
  if (folded?.view === undefined) return undefined;
  const hasRoom = details === undefined || details?.constructor === Object;
  return {
    content: withText(event.content, folded.view),
    details: hasRoom ? { ...details, ...metadataOf(folded) } : details,
    structuredContent,
  };
}

export default function extension(pi: Pi): void {
  let client: Client | undefined;
  const compactions = new Compactions();
  const describe = ({ facts }: Conversation, { model, sessionManager }: Context): void => {
    if (model) facts.model = toModel(model, pi.getSettings?.().cacheWarming);
    facts.cannotRetrieve = !pi.getActiveTools().includes(RETRIEVE);
    facts.title = sessionManager.getSessionName();
  };
  const compact = (conversation: Conversation, context: Context, prompt?: string) => {
    describe(conversation, context);
    return compactions.compact(conversation, context, prompt);
  };
  const hook = <Name extends keyof Events>(
    name: Name,
    work: (conversation: Conversation, event: Events[Name], context: Context) => unknown,
  ): void =>
    pi.on(name, (event, context) =>
      client?.guard(() => work(client!.conversation(idOf(context)), event, context)),
    );

  pi.on("session_start", async (_event, context) => {
    const report = reporterFor(context);
    // It came in the same release as the last of the hooks that are needed here.
    if (!pi.getSettings) return report("warn", "ctxfold needs Pi 0.99 or later; run `pi update`.");
    const { sessionManager: session, cwd: worktree } = context;
    const setup = { host: "pi", worktree, unsaved: !session.getSessionFile() };
    // Invalid configuration has been reported by then.
    client ??= await Client.open(setup, report, node).catch(() => undefined);
    if (!client) return;
    client.conversation(idOf(context)).facts.transcript = session.getSessionFile();
    for (const tool of client.description.tools) pi.registerTool(toolOf(client, tool));
    // A session's file is named TIME_ID.jsonl.
    const parent = /_([^_/\\]+)\.jsonl$/.exec(session.getHeader()?.parentSession ?? "");
    if (parent) await client.link(idOf(context), parent[1]!);
  });

  // The host's compaction would abort a run, so a prompt that is queued into one starts none.
  hook("input", async (conversation, { text }, context) => {
    if (context.isIdle()) await compact(conversation, context, text);
  });
  hook("session_before_compact", (conversation, event, context) => {
    describe(conversation, context);
    return compactions.before(event, context);
  });
  hook("session_compact", (conversation, { compactionEntry }) =>
    compactions.after(pi, conversation, compactionEntry.id),
  );

  hook("before_agent_start", (conversation, { prompt }) => conversation.setUserRequest(prompt));

  hook("tool_call", async (conversation, { toolName: tool, input }) => {
    const reason = await conversation.checkCall({ tool, arguments: input });
    return reason ? { block: true, reason } : undefined;
  });

  hook("tool_result", foldResult);

  // After a change in the plain "context" event, the host would move system messages to the front.
  hook("context_with_system", async (conversation, { messages }, context) => {
    describe(conversation, context);
    amendCompaction(messages, context);
    const history = new History(messages);
    history.apply((await conversation.plan(history.messages)).views);
    return { messages };
  });

  pi.registerCommand(COMMAND.name, {
    description: COMMAND.description,
    async handler(input: string, context: Context) {
      const conversation = client?.conversation(idOf(context));
      const now = context.isIdle() ? () => compact(conversation!, context) : undefined;
      const { done, text } = await runCommand(conversation, input, now);
      context.ui.notify(text, done ? "info" : "warning");
    },
  });

  pi.on("session_shutdown", async () => {
    await client?.close();
    client = undefined;
  });
}
