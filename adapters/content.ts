// Content in the shape of Anthropic's API, which most hosts share: a string, or blocks.

export interface Block {
  type: string;
  text?: string;
}

export type TextBlock = { type: "text"; text: string };

export function textOf(content: string | readonly Block[] = "", separator = "\n"): string {
  if (typeof content === "string") return content;
  return content.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join(separator);
}

/** `text` takes the place of the first text block, and the others go. Images and the like stay. */
export function withText<Other extends Block>(
  blocks: readonly Other[],
  text: string,
): (Other | TextBlock)[] {
  const first = blocks.findIndex(({ type }) => type === "text");
  const others: (Other | TextBlock)[] = blocks.filter(({ type }) => type !== "text");
  others.splice(Math.max(first, 0), 0, { type: "text", text });
  return others;
}
