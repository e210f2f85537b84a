// Gets the whole output of a command. Of a failure, the host keeps the first 30,000 characters, cuts
// those to 10,000, and deletes the rest. The command itself is left alone, since permissions judge it.
import type { Child, Host, Outcome } from "./host.js";
import { listen, open } from "./runtime.js";
import type { Whole } from "./thread.js";

/** The most that the host allows. A success of over 30,000 still reaches the model as a preview. */
const KEPT_CHARS = "150000";
const PREVIEWED_CHARS = 30_000;
const CUT = /\n+\.\.\. \[\d+ characters truncated\] \.\.\.\n+/;
/** A command that ends sooner is not worth another process. */
const QUICK_MS = 150;
/** Opens the newest file that the session $1 has a command write to, and prints it when told to. */
const HOLD_OUTPUT = `cd "\${CLAUDE_CODE_TMPDIR:-\${TMPDIR:-/tmp}}"/claude-*/*/"$1"/tasks 2>/dev/null ||
  cd /tmp/claude-*/*/"$1"/tasks || exit
exec 3<"$(ls -t | head -n 1)"
read -r _ && head -c 16000000 <&3`;

export async function keepEndsOfFailures($: Host): Promise<void> {
  if (await $.env.get("BASH_MAX_OUTPUT_LENGTH")) return;
  await $.env.set("BASH_MAX_OUTPUT_LENGTH", KEPT_CHARS);
}

async function readHeld($: Host, child: Child): Promise<string> {
  await $.process.send({ ...child, text: "\n" });
  let text = "";
  await listen($, child, (piece) => (text += piece));
  return text;
}

/** With the higher limit, the host saves its own remarks with the output, and shows none of them. */
function wholeOfSuccess({ result, text = "" }: Outcome): Whole | undefined {
  if (typeof result !== "object") return undefined;
  if (result.persistedOutputPath) return { savedFile: result.persistedOutputPath };
  const whole = result.stdout?.trim() ?? "";
  const start = text.length > PREVIEWED_CHARS ? text.indexOf(whole) : -1;
  return start < 0
    ? undefined
    : { whole: text.slice(0, start + whole.length), remark: text.slice(start + whole.length) };
}

/** Also gives the whole output, where the model would get only a part. */
export async function runWatched($: Host, run: () => Promise<Outcome>): Promise<[Outcome, Whole?]> {
  const argv = ["sh", "-c", HOLD_OUTPUT, "sh", await $.session.id()];
  let holder: Promise<Child> | undefined;
  const timer = setTimeout(() => void (holder = open($, argv)).catch(() => undefined), QUICK_MS);
  try {
    const outcome = await run();
    if (!outcome.isError) return [outcome, wholeOfSuccess(outcome)];
    const [, status = "", kept = ""] = /^(Exit code \d+\n)([^]*)/.exec(outcome.text ?? "") ?? [];
    const ends = kept.split(CUT);
    if (ends.length !== 2 || !holder) return [outcome];
    const whole = await holder.then((child) => readHeld($, child)).catch(() => "");
    // The newest file may have been another command's.
    return ends.every((end) => whole.includes(end))
      ? [outcome, { whole: status + whole }]
      : [outcome];
  } finally {
    clearTimeout(timer);
    void holder?.then((child) => $.process.close(child)).catch(() => undefined);
  }
}
