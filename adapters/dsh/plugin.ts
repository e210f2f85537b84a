import { COMMAND, runCommand } from "../command.js";
import { textOf, withText } from "../content.js";
import type { ToolDefinition } from "../protocol.js";
import { Clients } from "./clients.js";
import type { Context, Step, Tool } from "./host.js";
import { outputOf } from "./output.js";
import { planStep } from "./steps.js";

export const name = "ctxfold";
export const inject = ["tools"];

function toolOf(clients: Clients, definition: ToolDefinition): Tool {
  return {
    ...definition,
    output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
    async execute(args, { agent }) {
      const conversation = agent && (await clients.conversationOf(agent.session));
      return (
        conversation?.callTool(definition.name, args) ?? "ctxfold is not active in this session."
      );
    },
  };
}

function hookTools(context: Context, clients: Clients): void {
  context.on("tools/pre-execute", async ({ agent, name: tool, arguments: args }, next) => {
    const conversation = agent && (await clients.conversationOf(agent.session));
    const reason = await conversation?.checkCall({ tool, arguments: args });
    return reason ? { kind: "deny", reason } : next();
  });

  context.on("tools/post-execute", async (execution, { content, value, isError }, next) => {
    const decision = await next();
    const { agent, name: tool, callId } = execution;
    const conversation = agent && (await clients.conversationOf(agent.session));
    if (!conversation) return decision;
    const call = { callId, tool, arguments: execution.arguments };
    if (execution.parent) {
      conversation.callsOf(execution.rootCallId).push(call);
      return decision;
    }
    const innerCalls = conversation.endScript(callId);
    if (decision.kind !== "accept" || "value" in decision) return decision;
    const shown = decision.content ?? content;
    const folded = await conversation.client.guard(() => {
      const output = outputOf(tool, textOf(shown, ""), value);
      return (
        output && conversation.fold({ ...call, ...output, isError, cutLater: true }, innerCalls)
      );
    });
    const view = folded?.view;
    return view === undefined ? decision : { ...decision, content: withText(shown, view) };
  });
}

function hookSteps(context: Context, clients: Clients): void {
  const beforeStep = async (step: Step, next: () => Promise<unknown>) => {
    const session = step.agent?.session;
    const conversation = await clients.conversationOf(session);
    if (!conversation) return next();
    const plan = () => conversation.client.guard(() => planStep(context, conversation, step));
    // Before the host's compaction, which a batch may make needless, and again after one, which
    // may have removed what a pointer names.
    await plan();
    const planned = session.surface.replaceGeneration;
    const decision = await next();
    if (session.surface.replaceGeneration !== planned) await plan();
    return decision;
  };
  context.on("agent/pre-step", beforeStep, { prepend: true });
}

function offerCommand(context: Context, clients: Clients): void {
  context.inject?.(["commands"], ({ commands }) => {
    commands.register({
      ...COMMAND,
      input: { hint: "compact | on | off" },
      async handler({ agent, rawInput }) {
        const conversation = await clients.conversationOf(agent.session);
        const compact = () => planStep(context, conversation!, { agent, messages: [] }, true);
        const now = agent.status === "idle" ? compact : undefined;
        const { done, text } = await runCommand(conversation, rawInput, now);
        return { kind: done ? "success" : "error", text };
      },
    });
  });
}

export async function apply(context: Context, config: unknown): Promise<void> {
  const clients = new Clients(context, config);
  context.effect(() => () => clients.close());
  const client = await clients.inFolder();
  if (!client) return;
  for (const tool of client.description.tools) context.tools.register(toolOf(clients, tool));
  // This client may never plan, since each session has the client of its own folder.
  await client.planned();
  hookTools(context, clients);
  hookSteps(context, clients);
  offerCommand(context, clients);
}
