// Strings become text nodes here and nowhere markup, so a tool's output stays text.

export type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) if (child) node.append(child);
  return node;
}

export function section(id: string, title: string, lead: Child, ...content: Child[]): HTMLElement {
  const heading = element("header", "", element("h2", "", title), element("p", "lead", lead));
  return Object.assign(element("section", "card", heading, ...content), { id });
}

export function table(headings: string[], rows: Child[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: Child[]): HTMLElement =>
    element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const body = element("tbody", "", ...rows.map((cells) => row("td", cells)));
  const head = element("thead", "", row("th", headings));
  return element("div", "scrolls", element("table", "figures", head, body));
}

/** Each entry is the class of a swatch, and its meaning. */
export function legend(...entries: [string, string][]): HTMLElement {
  const keys = entries.map(([kind, name]) => element("span", "", element("i", kind), name));
  return element("div", "legend", ...keys);
}
