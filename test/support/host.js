// What the runners of the real hosts have in common.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ScriptedModel } from "./model.js";
import { checkout, Sandbox } from "./sandbox.js";

/** Only ends a test that hangs; a loaded machine must stay far below it. */
export const HOST_TEST = { timeout: 300_000 };

export function installed(path) {
  const file = join(checkout, "test", "hosts", path);
  if (!existsSync(file)) throw new Error(`${file} is missing; run scripts/install-hosts.sh`);
  return file;
}

/** Waits for something that gives no signal. The sandbox's end or the test's timeout stops it. */
export async function until(holds) {
  while (!(await holds())) await sleep(50, undefined, { ref: false });
}

export class Host extends Sandbox {
  /** @type {ScriptedModel} */
  model;

  /** The host with its own home and model, until the test `t` ends. See `configure` for settings. */
  static async start(t, settings = {}) {
    const host = new this(t);
    host.model = await ScriptedModel.start(settings);
    t.after(() => host.model.close());
    await host.configure(settings);
    return host;
  }

  /**
   * Runs the host to its end, with `script(agent)` playing the model. Resolves to the host's
   * output and the conversation's `requests`.
   */
  async play(program, args, script, options) {
    const started = this.model.nextAgent();
    const running = this.run(program, args, options);
    const endedEarly = running.then(({ stdout, stderr }) => {
      throw new Error(
        `the host ended before the script:\n${stdout.slice(-2000)}\n${stderr.slice(-4000)}`,
      );
    });
    const agent = await Promise.race([started, endedEarly]);
    await Promise.race([script(agent), endedEarly]);
    agent.finish();
    return { ...(await running), requests: agent.requests };
  }
}
