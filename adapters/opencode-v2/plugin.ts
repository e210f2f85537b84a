import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import type { Client } from "../client.js";
import { COMMAND, runCommand } from "../command.js";
import { dataFolder, openClient } from "../opencode.js";
import { RETRIEVE, type ToolDefinition } from "../protocol.js";
import { ProxyPlanner } from "../proxy/planner.js";
import { ProxyServer, RETRIEVE_TOOL } from "../proxy/server.js";
import type { Report } from "../reporter.js";
import type { Agents, Context, Request, Tool } from "./host.js";
import { Requests } from "./requests.js";
import { checkCall, foldResult } from "./results.js";

/** Plugins have no logger, and nobody reads the background service's standard error. */
const report: Report = (level, message) => {
  const fields = `level=${level === "warn" ? "WARN" : "INFO"} message=${JSON.stringify(message)}`;
  const line = `timestamp=${new Date().toISOString()} ${fields}`;
  console.error(line);
  appendFile(join(dataFolder(), "log", "opencode.log"), line + "\n").catch(() => undefined);
};

/** The host denies this agent all tools but its own few. The user's rules come later, and win. */
function letExploreRetrieve(agents: Agents): void {
  if (!agents.get("explore")) return;
  agents.update("explore", ({ permissions }) => {
    const denial = permissions.findIndex(
      ({ action, effect }) => action === "*" && effect === "deny",
    );
    permissions.splice(denial + 1, 0, { action: RETRIEVE, resource: "*", effect: "allow" });
  });
}

async function followSessions(requests: Requests, signal: AbortSignal) {
  const { context, client } = requests;
  for await (const { type, data } of context.event.subscribe({ signal })) {
    const event = data as { sessionID: string; title?: string; parentID: string };
    if (type === "session.forked") await client.link(event.sessionID, event.parentID);
    // The next request may come only after a restart.
    if (type === "session.compaction.ended") await requests.readStored(event.sessionID);
    if (type === "session.deleted") await client.forget(event.sessionID);
    if (type === "session.renamed") client.conversation(event.sessionID).facts.title = event.title;
  }
}

async function register(context: Context, client: Client, requests: Requests): Promise<void> {
  const { tool, session } = context;
  // With `proxyUrl`, a server compresses in the engine's place.
  const server = client.description.proxy && new ProxyServer(client.description.proxy);
  const proxy = server && new ProxyPlanner(server);
  const toolOf = ({ name, description, parameters }: ToolDefinition): Tool => ({
    name,
    description,
    input: parameters,
    options: { codemode: false },
    async execute(input, { sessionID }) {
      const { hash } = (input ?? {}) as { hash: string };
      const reply = server?.retrieve(hash) ?? client.conversation(sessionID).callTool(name, input);
      // Replies are already bounded, and a cut would break a page.
      return { content: await reply, metadata: { truncated: false } };
    },
  });
  const offered = server ? [RETRIEVE_TOOL] : client.description.tools;

  await tool.transform((tools) => offered.forEach((each) => tools.add(toolOf(each))));
  await context.agent?.transform(letExploreRetrieve);
  // These requests all start with the conversation, and so share its cache.
  for (const name of ["context", "compaction", "generate"] as const) {
    const plan = (request: Request): Promise<void> =>
      proxy ? requests.planBy(proxy, request) : requests.plan(request, name === "compaction");
    await session.hook(name, (request) => client.guard(() => plan(request)));
  }
  if (server) return;
  await tool.hook("execute.before", (call) => checkCall(client, call));
  await context.command?.transform((commands) =>
    commands.add({
      ...COMMAND,
      // Only a failure can be shown to the user.
      async execute({ sessionID, prompt }) {
        const { done, text } = await runCommand(client.conversation(sessionID), prompt.text);
        if (!done) throw new Error(text);
        report("notice", text);
      },
    }),
  );
  await tool.hook("execute.after", (outcome) => client.guard(() => foldResult(client, outcome)));
  await session.hook("prompt", ({ sessionID, prompt }) =>
    client.guard(() => client.conversation(sessionID).setUserRequest(prompt.text)),
  );
}

/** Runs once for each directory that the host serves. A throw makes it list the plugin as failed. */
export async function setup(context: Context): Promise<(() => Promise<void>) | undefined> {
  if (!context.tool) return undefined; // v1 calls this too, with less
  const { directory, project } = context.location;
  const folders = { directory, worktree: project.directory };
  const client = await openClient("opencode-v2", folders, context.options, report);
  if (!client) return undefined;
  const requests = new Requests(context, client);
  await register(context, client, requests);
  const closing = new AbortController();
  void client.guard(() => followSessions(requests, closing.signal));
  return async () => {
    closing.abort();
    await client.close();
  };
}
