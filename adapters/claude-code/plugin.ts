// The plugin for Claude Code. The host skips a hook that throws, and keeps what it was given.
import { COMMAND, runCommand } from "../command.js";
import { textOf, withText } from "../content.js";
import { keepEndsOfFailures, runWatched } from "./commands.js";
import * as compaction from "./compaction.js";
import { markAsRead, noteOnEdit } from "./files.js";
import type { Call, ContentBlock, Host, On } from "./host.js";
import { asksByDefault, canRetrieve, hasTool, TOOL_PREFIX } from "./retrieval.js";
import { lineForRecord, screen, unsigned, withStatus } from "./screen.js";
import { client, dropThread, openClient, threadOf } from "./sessions.js";
import type { Thread } from "./thread.js";
import { endAllPauses, endPause, keepWarm } from "./warm.js";

const READ_ONLY_TOOLS = /^mcp__ctxfold__headroom_(retrieve|stats)$/;

const heldByPlanMode = new Set<string>();

async function foldBlock(thread: Thread, block: ContentBlock): Promise<ContentBlock> {
  const view = block.type === "tool_result" ? await thread.viewOf(block) : undefined;
  if (view === undefined) return block;
  return { ...block, content: Array.isArray(block.content) ? withText(block.content, view) : view };
}

/** Undefined for a tool of the same name from `ctxfold mcp`, which a user may have as a server. */
async function runOwnTool($: Host, call: Call): Promise<{ result: string } | undefined> {
  const name = call.tool.slice(TOOL_PREFIX.length);
  const isOwn = client?.description.tools.some((tool) => tool.name === name);
  const thread = isOwn && (await threadOf($, call));
  if (!thread) return undefined;
  const args = { ...call, tool: undefined, tool_use_id: undefined, agentId: undefined };
  await thread.idle;
  return { result: await thread.conversation.callTool(name, args) };
}

function hookSession(on: On): void {
  on("session.start", async ($, event, next) => {
    screen.isInteractive = event.isInteractive ?? false;
    if (!client) await openClient($);
    if (!client) return next(event);
    for (const { name, description, parameters: inputSchema } of client.description.tools)
      await $.tool.register({ name, description, inputSchema, isDeferred: false });
    await keepEndsOfFailures($).catch(() => undefined);
    await $.command.register({ ...COMMAND, argumentHint: "compact | on | off" });
    return next(event);
  });

  on("command.run", { command: "ctxfold" }, async ($, { args }) => {
    if (args.trim().toLowerCase() === "compact" && (await compaction.isGuarded($)))
      return {
        text: "your organization keeps plugins out of compactions.",
        isTextDisplayOnly: true,
      };
    const thread = await threadOf($);
    const compactNow = (): Promise<boolean> => compaction.compactNow($, thread!);
    const { text } = await runCommand(thread?.conversation, args, compactNow);
    return { text: unsigned(text), isTextDisplayOnly: true };
  });

  on("ui.render", { component: "StatusLine" }, ($, line, next) =>
    next({ ...line, props: { ...line.props, text: withStatus(line.props.text) } }),
  );

  on("ui.render", { component: "UserMessage" }, ($, row, next) => {
    const text = !row.props.isExpanded && lineForRecord(row.props.text ?? "");
    return next(text ? { ...row, props: { ...row.props, text } } : row);
  });

  on("classic.SessionStart", async ($, event, next) => {
    const { prompt_cache_likely_expired: isCold, seconds_since_last_response: seconds = 0 } = event;
    const thread = isCold && (await threadOf($));
    if (thread) thread.warmedMs = Date.now() - seconds * 1000;
    return next(event);
  });

  on("session.compact", async ($, event, next) => {
    const thread = await threadOf($, event);
    if (!thread) return next(event);
    if (event.trigger !== "precompute") endPause(thread.conversation.id);
    return compaction.answerCompaction($, thread, event, () => next(event));
  });

  on("session.end", async ($, event, next) => {
    dropThread(await $.session.id());
    endAllPauses();
    await compaction.restoreThreshold(false);
    screen.status = "";
    // After these two, the process goes on with another session.
    if (event.reason !== "clear" && event.reason !== "resume") await client?.close();
    return next(event);
  });
}

function hookTurns(on: On): void {
  on("turn.start", ($, turn, next) => {
    if (turn.agentId && !hasTool.has(turn.agentId)) hasTool.set(turn.agentId, false);
    return next(turn);
  });

  on("turn.step", async function* ($, step, next) {
    const { agentId, model } = step;
    const thread = await threadOf($, step);
    if (!thread) return yield* next(step);
    if (!agentId) await compaction.restoreThreshold(true);
    endPause(thread.conversation.id);
    const mayRetrieve = canRetrieve($, step).catch(() => true);
    thread.startStep(model, mayRetrieve);
    const response = yield* next(step);
    const { usage, toolUses = [] } = response;
    thread.endStep(usage);
    if (usage) void keepWarm($, thread, { agentId, usage, isWorking: toolUses.length > 0 });
    return response;
  });

  on("session.append", { door: ["prompt", "response", "tool-result"] }, async ($, row, next) => {
    const thread = await threadOf($, row);
    if (!thread) return next(row);
    const content = [...row.message.content];
    if (row.door === "prompt") {
      thread.conversation.setUserRequest(textOf(content));
      const stored = await next(row);
      // The host reads its threshold for compacting before any later event.
      if (!row.agentId) await client?.guard(() => compaction.compactIfItPays($, thread));
      return stored;
    }
    if (row.door === "response") thread.addReply(content);
    if (row.door !== "tool-result") return next(row);
    for (const [index, block] of content.entries()) content[index] = await foldBlock(thread, block);
    return next({ ...row, message: { ...row.message, content } });
  });

  on("turn.complete", async ($, turn, next) => {
    const thread = await threadOf($, turn);
    await thread?.endTurn();
    if (!turn.agentId) await compaction.restoreThreshold(false);
    else if (thread) {
      endPause(thread.conversation.id);
      dropThread(thread.conversation.id);
    }
    return next(turn);
  });
}

/** Only for the tools that need it: some lose features when a hook may see their calls. */
function hookHostTools(on: On): void {
  on("tool.check", async ($, call, next) => {
    // A step waits for the verdict on retrieval, so that must not wait for the step.
    const thread = !READ_ONLY_TOOLS.test(call.tool) && (await threadOf($, call));
    if (!thread) return next(call);
    await thread.idle;
    const reason = await thread.conversation.checkCall({ tool: call.tool, arguments: call.input });
    return reason ? { decision: "deny" as const, reason } : next(call);
  });

  on("tool.call", { tool: ["Edit", "Write"] }, async ($, call, next) => {
    let outcome = await next(call);
    const thread = await threadOf($, call);
    if (!thread) return outcome;
    if (outcome.isError && outcome.text?.includes("has not been read yet")) {
      await thread.idle;
      if (await markAsRead($, thread, call)) outcome = await next(call);
    }
    if (call.tool === "Edit" && typeof outcome.result === "object")
      thread.notes.set(call.tool_use_id, await noteOnEdit($, thread, outcome.result));
    return outcome;
  });

  on("tool.run", { tool: "Bash" }, async ($, call, next) => {
    if (!client) return next(call);
    const [outcome, whole] = await runWatched($, () => next(call));
    if (whole) (await threadOf($, call))?.wholeOutputs.set(call.tool_use_id, whole);
    return outcome;
  });
}

function hookOwnTools(on: On): void {
  on(
    "tool.offer",
    { tool: /^mcp__ctxfold__headroom_retrieve$/, for: "list" },
    async ($, offer, next) => {
      const answer = await next(offer);
      if (offer.agentId) hasTool.set(offer.agentId, answer.isOffered);
      return answer;
    },
  );

  on("tool.check", { tool: READ_ONLY_TOOLS }, async ($, call, next) => {
    const verdict = await next(call);
    if (!asksByDefault(verdict)) return verdict;
    if (!verdict.reason?.includes("plan mode") || !call.tool_use_id)
      return { decision: "allow" as const };
    // Plan mode takes no plugin's "allow". This spares the user a question, and the next hook answers.
    heldByPlanMode.add(call.tool_use_id);
    return { ...verdict, decision: "deny" as const };
  });

  on("tool.call", { tool: READ_ONLY_TOOLS }, async ($, call, next) => {
    const outcome = await next(call);
    return (heldByPlanMode.delete(call.tool_use_id) && (await runOwnTool($, call))) || outcome;
  });

  on(
    "tool.run",
    { tool: /^mcp__ctxfold__/ },
    async ($, call, next) => (await runOwnTool($, call)) ?? next(call),
  );
}

export function register(on: On): void {
  hookSession(on);
  hookTurns(on);
  hookHostTools(on);
  hookOwnTools(on);
}
