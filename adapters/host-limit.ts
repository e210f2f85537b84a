import { MOST_BYTES_PER_UNIT, type ToolOutput } from "./protocol.js";

/** A host's default limit on a tool result. */
export interface Limit {
  bytes: number;
  lines?: number;
}

/**
 * For an output that the host cuts after the hook. A view has to beat, and savings count from, as
 * much of it as the model would have got.
 */
export function underLimit(
  { text, whole }: Pick<ToolOutput, "text" | "whole">,
  { bytes, lines }: Limit,
): Pick<ToolOutput, "text" | "whole"> {
  let sent = text;
  if (sent.length * MOST_BYTES_PER_UNIT > bytes)
    sent = sent.slice(0, new TextEncoder().encodeInto(sent, new Uint8Array(bytes)).read);
  if (lines) sent = sent.split("\n", lines).join("\n");
  return sent === text ? { text, whole } : { text: sent, whole: whole ?? text };
}
