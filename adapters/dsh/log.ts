// A session's log, in each format that the host has had. It is append-only: an old result changes
// through a new event that shadows it.
import { randomUUID } from "node:crypto";
import { withText } from "../content.js";
import type * as dsh from "./host.js";

const NEWEST_FORMAT = 4;
const FIRST_FORMAT_WITH_SEQ_KEYS = 3;

/** Why ctxfold cannot work on this session's history, if it cannot. */
export function unknownInterface(session: dsh.Session | undefined): string | undefined {
  const { version = 0, id } = session?.header ?? {};
  if (typeof version !== "number" || version > NEWEST_FORMAT)
    return `its session format is ${version}, and the newest known is ${NEWEST_FORMAT}`;
  const isKnown =
    typeof id === "string" &&
    (typeof session?.eventAt === "function" || Array.isArray(session?.events)) &&
    typeof session.append === "function" &&
    typeof session.requestContext === "function" &&
    session.surface?.nodes !== undefined;
  return isKnown ? undefined : "its sessions have another interface";
}

/** Until format 4, a result's message wrapped it in one block. */
export function resultOf({ data: { message } }: dsh.ResultEvent): Omit<dsh.ResultBlock, "type"> {
  return message.role === "tool" ? message : message.content[0];
}

export class Log {
  readonly #events: dsh.Session["events"];

  constructor(
    readonly session: dsh.Session,
    private readonly meter: dsh.Services["tokenMeter"] | undefined,
  ) {
    this.#events = session.eventAt ? undefined : session.events;
  }

  /** The events that the next request holds. */
  surface(): dsh.SurfaceEvent[] {
    return Array.from(this.session.surface.nodes, (seq) => this.#at(seq) as dsh.SurfaceEvent);
  }

  /** A result as it arrived, before anything shadowed it. */
  firstOf(result: dsh.ResultEvent): dsh.ResultEvent {
    let first = result;
    while (typeof first.surfaceOp === "object")
      first = this.#at(first.surfaceOp.startSeq ?? first.surfaceOp.start!) as dsh.ResultEvent;
    return first;
  }

  /** When the first chunk of an answer came. */
  startOf({ data, sourceEventSeqs, seq }: dsh.AnswerEvent): number | undefined {
    const chunk = data.stream?.[0];
    return chunk?.time ?? chunk?.time0 ?? this.#at(sourceEventSeqs?.[0] ?? seq)?.time;
  }

  replace(event: dsh.ResultEvent, text: string): void {
    const { data } = event;
    const shown = (this.#messageOf(event) ?? data.message) as dsh.ResultMessage;
    const content =
      shown.role === "tool"
        ? withText(shown.content, text)
        : [{ ...shown.content[0], content: withText(shown.content[0].content, text) }];
    this.#shadow([event], "tool/result", { ...data, message: { ...shown, content } });
  }

  /** Puts one message in the user's role in place of a run of the surface's events. */
  replaceAll(events: dsh.SurfaceEvent[], content: dsh.Block[], summary: string): void {
    const source = { kind: "plugin", plugin: "ctxfold", form: "notice", summary };
    this.#shadow(events, "user/message", { id: randomUUID(), role: "user", content, source });
  }

  /** What a summary has taken the place of. */
  shadowedBy({ sourceEventSeqs = [] }: dsh.SurfaceEvent): dsh.SurfaceEvent[] {
    return sourceEventSeqs
      .map((seq) => this.#at(seq) as dsh.SurfaceEvent)
      .filter((event) => event?.surfaceOp);
  }

  #shadow(events: dsh.SurfaceEvent[], type: string, data: object): void {
    const { session, meter } = this;
    const seqs = events.map(({ seq }) => seq);
    const range = { start: seqs[0], end: seqs.at(-1) };
    const hasSeqKeys = (session.header.version ?? 0) >= FIRST_FORMAT_WITH_SEQ_KEYS;
    // Without this notice, the host's gauge of the context would still count the old text.
    if (meter) {
      const shown = events.flatMap((event) => this.#messageOf(event) ?? []);
      session.append("compaction/prune", {
        shadowedRange: range,
        shadowedSeqs: seqs,
        shadowedTokenCount: shown.reduce((sum, each) => sum + meter.estimateMessage(each), 0),
      });
    }
    const place = hasSeqKeys ? { startSeq: range.start, endSeq: range.end } : range;
    session.append(type, data, { surfaceOp: { op: "replace", ...place }, sourceEventSeqs: seqs });
  }

  /** The event itself still has the images that the host has since taken out of the request. */
  #messageOf(event: dsh.SurfaceEvent): object | null {
    if (this.session.deriveEventMessage) return this.session.deriveEventMessage(event);
    return "message" in event.data ? (event.data.message ?? null) : event.data;
  }

  #at(seq: number): { time: number } | undefined {
    return this.#events ? this.#events[seq] : this.session.eventAt!(seq);
  }
}
