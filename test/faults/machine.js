// A user's machine with two windows of the host, on which things go wrong.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadV1 } from "../support/stand-ins.js";
import { Engines } from "./engines.js";

/** Where a busy machine makes a sound engine miss it, that is just one more fault. */
const DEADLINE_MS = 250;
const WRITE_DELAY_MS = 205;
const LONGEST_PAUSE_MS = 60_000;

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export class Machine {
  engines = new Engines();
  /** An engine may have died between choosing a batch and saying so. */
  diedInCall = false;
  window;
  #other;
  #random;
  #project;
  #ballast;
  #inNextCall;
  #skippedMs = 0;
  /** The requests until the disk has room, and then one for the adapter to save its record. */
  #diskTrouble = 0;

  /** `smallDisk` is the state folder, if it is a file system that may be filled. */
  constructor(random, project, smallDisk) {
    this.#random = random;
    this.#project = project;
    this.#ballast = smallDisk && join(smallDisk, "ballast");
    process.env.CTXFOLD_DEADLINE_MS = DEADLINE_MS;
    const { now } = Date;
    Date.now = () => now() + this.#skippedMs;
  }

  /** The faults that can come now, by name. */
  faults() {
    const { engines } = this;
    const faults = {
      kill: () => engines.signal("SIGKILL"),
      "kill in a call": () => this.#killInCall(),
      "lost reply": () => (engines.repliesToLose = 1 + this.#random(3)),
      "engine stall": () => engines.signal("SIGSTOP"),
      "host stall": () => (this.#inNextCall = () => block(DEADLINE_MS + 20)),
    };
    // With a full disk, a host can leave no record of what it sent for its next run.
    if (this.#diskTrouble > 0) return faults;
    if (this.#ballast) faults["full disk"] = () => this.#fillDisk();
    return {
      ...faults,
      "second window": () => this.#switchWindow(),
      restart: () => this.restart(),
      "restart, engine missing": () => this.#restartWithoutEngine(),
      "restart, engine hung": () => this.#restartHung(),
      "restart, invalid option": () => this.restart({ profile: "fastest" }),
    };
  }

  /** Runs one of the host's hooks. */
  async during(work) {
    const pending = work();
    const fault = this.#inNextCall;
    this.#inNextCall = undefined;
    if (fault) await new Promise(setImmediate).then(fault);
    return pending;
  }

  /** Call it after each request. Lasting faults end by chance. */
  passTime() {
    this.diedInCall = false;
    if (this.#diskTrouble > 0 && --this.#diskTrouble === 1) rmSync(this.#ballast);
    if (this.#random(2) === 0) this.#mendEngine();
  }

  /** Ends every fault, and leaves one patient window. */
  async recover() {
    if (this.#diskTrouble > 1) rmSync(this.#ballast);
    this.#diskTrouble = 0;
    this.#inNextCall = undefined;
    this.#mendEngine();
    this.engines.repliesToLose = 0;
    await this.close();
    delete process.env.CTXFOLD_DEADLINE_MS;
    await this.restart();
    process.env.CTXFOLD_DEADLINE_MS = DEADLINE_MS;
  }

  async restart(options = {}) {
    this.engines.signal("SIGCONT");
    await this.window?.hooks.dispose();
    this.window = await loadV1(this.#project, options);
  }

  async close() {
    this.engines.signal("SIGCONT");
    for (const window of [this.window, this.#other]) await window?.hooks.dispose();
    this.window = this.#other = undefined;
  }

  #mendEngine() {
    delete process.env.CTXFOLD_BINARY;
    this.engines.hangAtStart = false;
    this.#skippedMs += LONGEST_PAUSE_MS;
  }

  #killInCall() {
    const delayMs = this.#random(3000) / 1000;
    this.#inNextCall = () => {
      block(delayMs);
      this.diedInCall = true;
      this.engines.signal("SIGKILL");
    };
  }

  #fillDisk() {
    this.#diskTrouble = 2 + this.#random(3);
    try {
      for (;;) writeFileSync(this.#ballast, Buffer.alloc(1 << 20), { flag: "a" });
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  }

  async #switchWindow() {
    // A user takes seconds to turn to another window, in which the adapter's writes end.
    await sleep(WRITE_DELAY_MS);
    const isWriting = () =>
      process.getActiveResourcesInfo().some((name) => /FSReq|Close/.test(name));
    while (isWriting()) await sleep(1);
    [this.window, this.#other] = [this.#other, this.window];
    if (!this.window) await this.restart();
  }

  #restartWithoutEngine() {
    process.env.CTXFOLD_BINARY = join(this.#project, "absent");
    return this.restart();
  }

  #restartHung() {
    this.engines.hangAtStart = true;
    return this.restart();
  }
}
