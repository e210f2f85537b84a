// Which threads can use ctxfold's tools.
import { RETRIEVE } from "../protocol.js";
import type { Host, InThread, Verdict } from "./host.js";
import { screen } from "./screen.js";

export const TOOL_PREFIX = "mcp__ctxfold__";
const RETRIEVE_TOOL = TOOL_PREFIX + RETRIEVE;

/** By agent id. One that is resumed or forked is not asked, and so counts as lacking the tool. */
export const hasTool = new Map<string, boolean>();

/** The host asks about every tool that it does not know. A user's or an organization's rule holds. */
export function asksByDefault({ decision, rule, hook, plugin, ceiling }: Verdict): boolean {
  return decision === "ask" && !rule && !hook && !plugin && !ceiling;
}

export async function canRetrieve($: Host, { agentId }: InThread): Promise<boolean> {
  if (agentId && hasTool.get(agentId) === false) return false;
  if (!(await $.tool.list()).some(({ name }) => name === RETRIEVE_TOOL)) return false;
  const verdict = await $.tool.check({ tool: RETRIEVE_TOOL, input: {} });
  return (
    verdict.decision === "allow" ||
    asksByDefault(verdict) ||
    (verdict.decision === "ask" && screen.isInteractive)
  );
}
