import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import { Models, openClient, termsOf } from "../opencode.js";
import type { Model } from "../protocol.js";
import { recall } from "../recall.js";
import type { Report } from "../reporter.js";
import { applyPlan, comingModel, toMessage } from "./history.js";
import { allowRetrieval, mayRetrieve } from "./permissions.js";
import { foldResult } from "./results.js";
import { toolsOf } from "./tools.js";

type HostModel = Parameters<NonNullable<Hooks["chat.params"]>>[0]["model"];

/** Their requests run beside the conversation, often on another model. */
const SIDE_AGENTS = new Set(["title", "summary", "compaction"]);

function reporterFor({ client }: PluginInput): Report {
  return (level, message) => {
    const attempt = async (): Promise<void> => {
      const isWarning = level === "warn";
      await client.app.log({
        body: { service: "ctxfold", level: isWarning ? level : "info", message },
      });
      if (level !== "info")
        await client.tui.showToast({ body: { message, variant: isWarning ? "warning" : "info" } });
    };
    attempt().catch(() => console.error(message));
  };
}

/** Only its title ties a fork to its source: "X (fork #1)" comes from "X", and "#2" from "#1". */
async function sourceOfFork({ client }: PluginInput, title = ""): Promise<string | undefined> {
  const [, name, number] = /^(.+) \(fork #(\d+)\)$/.exec(title) ?? [];
  if (!name) return undefined;
  const wanted = number === "1" ? name : `${name} (fork #${Number(number) - 1})`;
  return (await client.session.list()).data?.find((session) => session.title === wanted)?.id;
}

function toModel({ id, api, cost, limit, providerID: provider }: HostModel): [string, Model] {
  return [id, { id: api?.id ?? id, provider, route: api?.npm, ...termsOf(cost, limit) }];
}

async function listModels({ client }: PluginInput): Promise<[string, Model][]> {
  const { data } = await client.config.providers();
  return data?.providers.flatMap(({ models }) => Object.values(models).map(toModel)) ?? [];
}

export async function server(input: PluginInput, options?: unknown): Promise<Hooks> {
  const client = await openClient("opencode-v1", input, options, reporterFor(input));
  if (!client) return {};
  // Without the list, a model has only its name until its first request.
  const models = new Models(() => listModels(input).catch(() => []));
  /** Makes a hook that never throws. */
  const hook =
    <Args extends unknown[]>(work: (...args: Args) => unknown) =>
    async (...args: Args): Promise<void> =>
      void (await client.guard(() => work(...args)));
  const retrieves = new Map<string, Promise<boolean | undefined>>();
  /** By session, while the host writes a summary: what to add to it. */
  const waysBack = new Map<string, string | undefined>();
  const summarising = new Set<string>();

  return {
    tool: toolsOf(client),
    config: hook(allowRetrieval),
    // A throw here refuses the call, and its message goes to the model.
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const refusal = await client.conversation(sessionID).checkCall({ tool, arguments: args });
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": hook((call, result) => foldResult(client, call, result)),
    "chat.message": hook(async ({ sessionID }, { message: { model }, parts }) => {
      const conversation = client.conversation(sessionID);
      const texts = parts.flatMap((part) =>
        part.type === "text" && !part.synthetic ? [part.text] : [],
      );
      conversation.setUserRequest(texts.join("\n"));
      // This host has no commands that stay away from the model. `opencode run` quotes a prompt.
      if (/^["\s]*\/ctxfold compact\b/i.test(texts[0] ?? "")) conversation.facts.compactNow = true;
      if (model) conversation.facts.model = await models.load(model.providerID, model.modelID);
    }),
    "chat.params": hook(({ sessionID, agent, model }) => {
      if (SIDE_AGENTS.has(agent)) return;
      client.conversation(sessionID).facts.model = models.learn(...toModel(model));
    }),
    "experimental.chat.messages.transform": hook(async (_input, { messages }) => {
      const id = messages.at(-1)?.info.sessionID;
      if (!id) return;
      const conversation = client.conversation(id);
      // "chat.params" comes after this hook, too late for the first request after a restart.
      const model = comingModel(messages);
      if (model) conversation.facts.model = await models.load(...model);
      const turn = messages.findLast(({ info }) => info.role === "user")?.info;
      if (turn?.role === "user") {
        const ask = () => client.guard(() => mayRetrieve(input.client, turn));
        conversation.facts.cannotRetrieve = !(await recall(retrieves, turn.id, ask));
      }
      const history = messages.map((message) => toMessage(message, models));
      if (summarising.delete(id)) waysBack.set(id, await conversation.wayBack(history));
      else waysBack.delete(id);
      applyPlan(messages, await conversation.plan(history, { compaction: "eachRequest" }));
    }),
    // This comes just before the hook above, with the messages that the summary will replace.
    "experimental.session.compacting": hook(({ sessionID }) => summarising.add(sessionID)),
    "experimental.text.complete": hook(({ sessionID }, written) => {
      const wayBack = waysBack.get(sessionID);
      if (waysBack.delete(sessionID) && wayBack) written.text += `\n\n${wayBack}`;
    }),
    event: hook(async ({ event }) => {
      if (event.type === "session.deleted") await client.forget(event.properties.info.id);
      if (event.type !== "session.created" && event.type !== "session.updated") return;
      const { id, parentID, title } = event.properties.info;
      client.conversation(id).facts.title = title;
      if (event.type !== "session.created") return;
      const parent = parentID ?? (await sourceOfFork(input, title));
      if (parent) await client.link(id, parent);
    }),
    dispose: hook(() => client.close()),
  };
}
