import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import { join } from "node:path";
import { Client, type Report } from "../client.js";
import { contextLimitOf, dataFolder } from "../opencode.js";
import { toJson } from "../protocol.js";
import { applyViews, toMessage } from "./history.js";
import { foldResult } from "./results.js";
import { toolsOf } from "./tools.js";

/** Their requests run beside the conversation, often on another model. */
const SIDE_AGENTS = new Set(["title", "summary", "compaction"]);

function reporterFor({ client }: PluginInput): Report {
  return (level, message) => {
    const attempt = async (): Promise<void> => {
      await client.app.log({ body: { service: "ctxfold", level, message } });
      if (level === "warn") await client.tui.showToast({ body: { message, variant: "warning" } });
    };
    attempt().catch(() => console.error(message));
  };
}

export async function server(input: PluginInput, options: unknown = {}): Promise<Hooks> {
  const setup = {
    host: "opencode-v1",
    // Outside a git repository the host's worktree is "/", which must not become a trusted root.
    worktree: input.worktree && input.worktree !== "/" ? input.worktree : input.directory,
    options: toJson(options ?? {}),
    spillFolders: [join(dataFolder(), "tool-output")],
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
    "chat.message": hook(({ sessionID }, { message, parts }) => {
      const texts = parts.flatMap((part) =>
        part.type === "text" && !part.synthetic ? [part.text] : [],
      );
      client.setUserRequest(sessionID, texts.join("\n"));
      // "chat.params" names the provider only after the history hook has run.
      if (message?.model) client.setProvider(sessionID, message.model.providerID);
    }),
    "chat.params": hook(({ sessionID, agent, model: { cost, limit, providerID } }) => {
      if (SIDE_AGENTS.has(agent)) return;
      client.setModel(sessionID, {
        inputPrice: cost?.input,
        outputPrice: cost?.output,
        cacheReadPrice: cost?.cache?.read,
        cacheWritePrice: cost?.cache?.write,
        contextLimit: limit && contextLimitOf(limit),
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
