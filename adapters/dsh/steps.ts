// Plans the history before each step of an agent. A record shadows the old events in dsh's own log,
// so the session goes on without ctxfold too.
import { textOf } from "../content.js";
import type { Conversation } from "../conversation.js";
import { RETRIEVE, type Message, type Model } from "../protocol.js";
import { History } from "./history.js";
import type { Context, Step } from "./host.js";
import { Log } from "./log.js";

/** Only newer hosts name the coming request's model. Otherwise it is taken to be the last one's. */
function modelOf({ agent, modelSelection }: Step, history: History): Model {
  const last = agent.session.requestContext();
  const { provider, model } = modelSelection ?? last ?? agent.options;
  const isSame = last?.provider === provider && last?.model === model;
  return {
    id: model,
    provider,
    route: history.routes.get(`${provider}/${model}`),
    contextLimit: isSame ? last?.contextWindow : undefined,
  };
}

async function withImages(context: Context, history: History): Promise<Message[]> {
  for (const [part, attachment] of history.images) {
    const { data = [] } = (await context.get("attachments")?.readImage(attachment)) ?? {};
    part.text = `data:${attachment.mediaType};base64,${Buffer.from(data).toString("base64")}`;
  }
  return history.messages;
}

/** Between turns, or as a prompt is about to enter the log. Says whether it folded anything. */
async function compact(context: Context, conversation: Conversation, log: Log, step: Step) {
  const events = log.surface();
  const history = new History(log, events, step.messages);
  const messages = await withImages(context, history);
  // The host accepts an answer only within its own step, so none can be rewritten.
  const made = await conversation.proposeCompaction(messages, { keepsReasoning: true });
  // Between turns, the host does not wait.
  const { nodes } = log.session.surface;
  if (!made || String(nodes) !== String(events.map(({ seq }) => seq))) return false;
  const [first, firstKept] = [history.starts[0]!, history.starts[made.firstKept]];
  const folded = events.slice(events.indexOf(first), firstKept && events.indexOf(firstKept));
  log.replaceAll(folded, [{ type: "text", text: made.record }], made.notice);
  return true;
}

/** Adds to a summary of the host's, unless a request has already held that. */
async function addWayBack(context: Context, conversation: Conversation, log: Log): Promise<void> {
  const events = log.surface();
  const summary = events.find(
    (event) => event.type === "user/message" && event.data.source?.plugin === "compact",
  );
  if (summary?.type !== "user/message") return;
  if (events.some(({ type, seq }) => type === "assistant/message" && seq > summary.seq)) return;
  const history = new History(log, log.shadowedBy(summary));
  const text = await conversation.wayBack(await withImages(context, history));
  if (!text) return;
  const content = [...summary.data.content, { type: "text" as const, text: `\n\n${text}` }];
  log.replaceAll([summary], content, "ctxfold added the way back to this summary.");
}

/** Says whether it compacted. It may at a prompt, and where the user has `asked` between turns. */
export async function planStep(
  context: Context,
  conversation: Conversation,
  step: Step,
  asked = false,
): Promise<boolean> {
  const { session } = step.agent;
  const { client, facts } = conversation;
  const request = step.messages.filter(({ source }) => source?.kind === "user").at(-1);
  if (request) conversation.setUserRequest(textOf(request.content, ""));
  const openLog = (): Log => new Log(session, context.get("tokenMeter"));
  const read = (log = openLog()): History => new History(log, log.surface(), step.messages);
  let history = read();
  facts.model = modelOf(step, history);
  facts.cannotRetrieve = !context.tools.get(RETRIEVE, step.agent);
  facts.title = context.get("sessionTitle")?.get?.(session)?.title;
  const generation = session.surface.replaceGeneration;
  await client.guard(() => addWayBack(context, conversation, openLog()));
  const compacted =
    (request || asked) &&
    (await client.guard(() => compact(context, conversation, openLog(), step)));
  if (session.surface.replaceGeneration !== generation) history = read();
  history.apply((await conversation.plan(history.messages, {}, history.logged)).views);
  return compacted === true;
}
