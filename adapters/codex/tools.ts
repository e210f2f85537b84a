// The MCP server through which Codex reaches ctxfold's tools, and its hook the check of a write.
import type { Client } from "../client.js";

export const SERVER = "ctxfold";
export const CHECK = "check_write";

/** The user's trust is in this very text, so it names no port or path, and should not change. */
export const HOOK = `hooks.PreToolUse=[{matcher="apply_patch|Bash",hooks=[{type="mcp_tool",server="${SERVER}",tool="${CHECK}",timeout=30,input={tool="\${tool_name}",input="\${tool_input}"}}]}]`;

interface Params {
  protocolVersion?: string;
  name?: string;
  arguments?: { tool?: string; input?: unknown };
  _meta?: { threadId?: string };
}

async function call(client: Client, params: Params): Promise<string> {
  const { name = "", arguments: args = {}, _meta: { threadId = "" } = {} } = params;
  const conversation = client.conversation(threadId);
  if (name !== CHECK) return conversation.callTool(name, args);
  const refusal = await conversation.checkCall({ tool: args.tool ?? "", arguments: args.input });
  const decision = { permissionDecision: "deny", permissionDecisionReason: refusal };
  const hookSpecificOutput = { hookEventName: "PreToolUse", ...decision };
  return JSON.stringify(refusal ? { hookSpecificOutput } : {});
}

async function resultOf(client: Client, method: string, params: Params) {
  const { tools, version } = client.description;
  switch (method) {
    case "initialize": {
      const serverInfo = { name: SERVER, version };
      return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
    }
    case "tools/list":
      return {
        tools: tools.map(({ name, description, parameters }) => ({
          name,
          description,
          inputSchema: parameters,
          // None changes anything of the user's, so Codex runs them without asking.
          annotations: { readOnlyHint: true },
        })),
      };
    case "tools/call":
      return { content: [{ type: "text", text: await call(client, params) }] };
    default:
      return method === "ping" ? {} : undefined;
  }
}

/** Undefined for a notification, which takes no reply. */
export async function answerMcp(client: Client, message: string): Promise<object | undefined> {
  const request = JSON.parse(message) as { id?: unknown; method: string; params?: Params };
  if (request.id === undefined) return undefined;
  const result = await resultOf(client, request.method, request.params ?? {});
  const error = result ? undefined : { code: -32601, message: "there is no such method" };
  return { jsonrpc: "2.0", id: request.id, result, error };
}
