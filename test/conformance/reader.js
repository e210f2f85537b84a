// Reads a request as a model does: by the words on the page, with no knowledge of the engine.
import assert from "node:assert/strict";
import { textOf } from "../support/model.js";

const HEADER = /^(<path>|<type>|<content>$|Read file |\[Out of date: )/;
const FOOTER = /^(\(End of file|<\/content>|<system-reminder>|\[ctxfold[: ])/;
const CUT_BY_HOST = /.*\n\n\[\.\.\. tool result middle pruned \.\.\.\][^]*/;
const NUMBERED = /^ *(\d+)(?:: ?|\t)(.*)$/;
const GAP = /^\[… lines? (\d+)(?:-(\d+))?(?:: (.*))?\]$/;
const POINTER = /^(?:numbered from \d+, )?same as (.*)$/;
const SAME_VIEW = /^\[… all lines: same as (.*)\]$/m;
const RECORD = /\[ctxfold: [^\]]*hash=(\w{24})[^]*\[ctxfold: end of the record/;
const QUOTED = '(?:the start|the end|".*?")';

const MARKER = /\[ctxfold[: ][^\n]*hash=([0-9a-f]{24})\]/;

export function blocksOf({ content }) {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/** The `lines` that a text shows, by number, and the `gaps` between them. */
export function pageOf(text) {
  const page = { lines: new Map(), gaps: [], end: 0, isCut: text.includes("middle pruned") };
  let next = 1;
  for (const line of (page.isCut ? text.replace(CUT_BY_HOST, "").trimEnd() : text).split("\n")) {
    if (next === 1 && HEADER.test(line)) continue;
    if (FOOTER.test(line)) break;
    const [, first, last = first, note = ""] = GAP.exec(line) ?? [];
    if (first) {
      assert.equal(Number(first), next, `a gap is out of place: ${line}`);
      page.gaps.push({ line, first: next, last: Number(last), words: POINTER.exec(note)?.[1] });
      next = (page.end = Number(last)) + 1;
      continue;
    }
    const [, number = next, content = line] = NUMBERED.exec(line) ?? [];
    assert.equal(Number(number), next, `a line's number cannot be told by counting: ${line}`);
    if (content) page.end = next;
    page.lines.set(next++, content);
  }
  return page;
}

function toResult({ id, name, input }, block) {
  const path = input.file_path ?? input.filePath ?? input.path;
  const command = input.command ?? input.cmd;
  const written = input.content ?? input.new_string ?? input.newString ?? input.edits?.[0].newText;
  const text = textOf(block);
  const reads = written === undefined ? (path ?? /^cat (\S+)$/.exec(command)?.[1]) : undefined;
  return { id, name, path, command, reads, written, text, hash: MARKER.exec(text)?.[1] };
}

/** Each result with what its call says, in the order of the request. */
export function resultsIn({ messages }) {
  const blocks = messages.flatMap(blocksOf);
  const calls = new Map(blocks.map((block) => [block.id, block]));
  return blocks
    .filter(({ type }) => type === "tool_result")
    .map((block) => toResult(calls.get(block.tool_use_id), block));
}

/** The record that stands for old turns, if the request has one. */
export function recordIn({ messages }) {
  const texts = messages.filter(({ role }) => role === "user").flatMap(blocksOf);
  const record = texts.map(({ text = "" }) => RECORD.exec(text)).find(Boolean);
  return record && { text: record[0], hash: record[1] };
}

const isNamed = (path, name) => `/${path}`.endsWith(`/${name}`);

function outputsNamed(noun, earlier) {
  const [, file] = /^read of (.+)$/.exec(noun) ?? [];
  const [, command] = /^output of `(.+)`$/.exec(noun) ?? [];
  const [, tool, subject] = /^(\S+) result(?: for (.+))?$/.exec(noun) ?? [];
  return earlier.filter((result) => {
    if (file) return isNamed(result.reads, file);
    if (command) return result.command === command;
    return result.name === tool && (!subject || isNamed(result.path, subject));
  });
}

/** The pages that a name may mean, to one who reads it in the last of `results`. */
function pagesNamed(name, results) {
  const choose = (all, which) =>
    which === "first" ? all.slice(0, 1) : /^(previous|last)$/.test(which) ? all.slice(-1) : all;
  const inputs = (all) => all.map(({ written }) => pageOf(written));
  if (name === "what this call wrote") return inputs(results.slice(-1));
  const wrote = /^what you (?:(last|first) )?wrote(?: to (.+))?$/.exec(name);
  if (wrote) {
    const isMeant = ({ written, path }) => written && (!wrote[2] || isNamed(path, wrote[2]));
    return inputs(choose(results.filter(isMeant), wrote[1]));
  }
  const [, which, noun = "", mark] =
    /^(?:the|an earlier) (?:(previous|first) )?(.+?)(?: marked (\w+))?$/.exec(name) ?? [];
  const named = choose(outputsNamed(noun, results.slice(0, -1)), which);
  if (!mark) return named.map(({ text }) => pageOf(text));
  // Results with one hash are views of one text, so any of them may show the lines.
  const marked = named.filter(({ hash, text }) => hash?.startsWith(mark) && !SAME_VIEW.test(text));
  return [...new Set(marked.map(({ hash }) => hash))].map((hash) => {
    const views = marked.filter((view) => view.hash === hash).map(({ text }) => pageOf(text));
    return { ...views[0], lines: new Map(views.flatMap(({ lines }) => [...lines])) };
  });
}

function linesQuoted(page, quotation) {
  if (quotation === "the start") return [1];
  if (quotation === "the end") return [page.end];
  const start = quotation.slice(1, -1).replace(/…$/, "");
  return [...page.lines].filter(([, line]) => line.trim().startsWith(start)).map(([n]) => n);
}

/** The ways to say where in a page, each with the ranges of lines that its words fit. */
const PLACES = [
  [/^in /, (_page, { first, last }) => [[first, last]]],
  [/^lines (\d+)-(\d+) in /, (_page, _gap, ...ends) => [ends.map(Number)]],
  [
    new RegExp(`^the lines from (${QUOTED}) to (${QUOTED}) in `),
    (page, _gap, from, to) =>
      linesQuoted(page, from).flatMap((first) => linesQuoted(page, to).map((n) => [first, n])),
  ],
  [/^/, (page) => [[1, page.end]]],
];

/** The lines of the last of `results` that a reader has before them, with its pointers followed. */
export function follow(results) {
  const { text } = results.at(-1);
  const [line, view] = SAME_VIEW.exec(text) ?? [];
  if (view) {
    const pages = pagesNamed(view, results);
    assert.equal(pages.length, 1, `${line} leads to ${pages.length} places`);
    return pages[0];
  }
  const page = pageOf(text);
  let named = [];
  for (const gap of page.gaps.filter(({ words }) => words)) {
    const [form, rangesIn] = PLACES.find(([form]) => form.test(gap.words));
    const [place, ...words] = form.exec(gap.words);
    const name = gap.words.slice(place.length);
    if (name === "this output above")
      named = [{ lines: new Map([...pageOf(text).lines].filter(([n]) => n < gap.first)) }];
    else if (!/^that (read|output|text)$/.test(name)) named = pagesNamed(name, results);
    const places = named.flatMap((target) =>
      rangesIn(target, gap, ...words).map((range) => [target, ...range]),
    );
    assert.equal(places.length, 1, `${gap.line} leads to ${places.length} places`);
    const [[target, first, last]] = places;
    for (let n = first; n <= last; n++) {
      // Hosts trim a result, and some number the nothing after a file's last newline.
      const line = target.lines.get(n) ?? (n === target.end + 1 ? "" : undefined);
      assert.notEqual(line, undefined, `${gap.line} leads to line ${n}, which is not shown`);
      assert.ok(!line || n - first <= gap.last - gap.first, `${gap.line} leads to too many lines`);
      page.lines.set(gap.first + n - first, line);
    }
    for (let n = gap.first; n < gap.last; n++)
      assert.ok(page.lines.has(n), `${gap.line} leads to too few lines`);
  }
  return page;
}
