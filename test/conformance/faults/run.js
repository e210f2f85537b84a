// node run.js HOST SEED FAULTS [SMALL_DISK]: drives random conversations through the host's adapter
// and the real engine until that many faults have struck, and prints what it saw as JSON. A SEED
// that ends in a dot and a number, as a failure gives it, starts with that conversation.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "../../support/seeded.js";
import { Conversation } from "../conversation.js";
import { Counts } from "../oracle.js";
import { LONG_FILES } from "../project.js";
import { BOUND, EDITABLE, start } from "../scenarios.js";
import { Machine, StandInMachine } from "./machine.js";

const [name, firstSeed, wanted, smallDisk] = process.argv.slice(2);
const [, seed, first = 0] = /^(.*?)(?:\.(\d+))?$/.exec(firstSeed);
const TURNS = 6;
const FILES = [0, 1, 2, 3, 4, 5, ...LONG_FILES.slice(0, 4)];
const SMALL_WINDOW = 40_000;

const hasStandIn = existsSync(new URL(`../stand-ins/${name}.js`, import.meta.url));
const { default: Driver } = await import(`../${hasStandIn ? "stand-ins" : "hosts"}/${name}.js`);
const seen = new Counts();

/** A user and an agent who work at random, and so give cause for every kind of view. */
class Story {
  events = [];
  #random;
  #host;
  #project;
  #conversation;
  #machine;
  #isBound;
  #maySummarise = false;
  #isRewound = false;

  constructor(random) {
    this.#random = random;
    this.#isBound = random(2) === 0;
  }

  async tell(t) {
    const small = hasStandIn && this.#random(4) > 0 ? { contextLimit: SMALL_WINDOW } : {};
    const { host, project } = await start(t, Driver, {
      ...(this.#isBound ? BOUND : EDITABLE),
      ...small,
    });
    const machine = new (hasStandIn ? StandInMachine : Machine)(host, this.#random, smallDisk);
    const conversation = new Conversation(host, seen);
    const editsHistory = !this.#isBound && (hasStandIn || Driver.editsHistory);
    conversation.may = () => ({
      // After a rewind, a batch that began the turn taken back stays in force.
      batch: (machine.choseBatch() || this.#isRewound) && editsHistory,
      // A real host's window also fills by itself.
      summary: this.#maySummarise || !(hasStandIn || this.#isBound),
    });
    [this.#host, this.#project, this.#conversation, this.#machine] = [
      host,
      project,
      conversation,
      machine,
    ];
    t.after(() => machine.signal("SIGKILL"));

    await machine.recover();
    await conversation.turn((turn) => turn.step(project.read(0)));
    await machine.restart();
    for (let turn = 0; turn < TURNS; turn++) await this.#turn();
    await machine.recover();
    // Upkeep has its chance in other work.
    await new Conversation(host).turn((turn) => turn.step(project.run(9)));
    // A fork whose host names no parent is known only by the views that it holds.
    const isOrphan = host.forksAreOrphans && this.events.includes("fork");
    // At its cap, the store drops what the host's messages can give back, while a request holds them.
    const onlyInView = isOrphan || this.events.includes("store at its cap");
    await conversation.turn(async (turn) => {
      if (!isOrphan || !this.events.includes("summary")) await turn.search();
      await turn.retrieve(onlyInView ? conversation.hashesInView : undefined);
    });
    await machine.close();
  }

  async #turn() {
    const conversation = this.#conversation;
    await this.#strike(() => this.#machine.faultsAtStart());
    if (this.#happens("pause", 2)) this.#machine.pause();
    if (this.#happens("fork", 6)) conversation.fork();
    let wasSummarised = false;
    await conversation.turn(async (turn) => {
      this.#isRewound = false;
      await this.#work(turn, 2 + this.#random(6));
      if (this.#host.subagentCall && this.#happens("subagent", 5))
        await turn.delegate((subagent) => this.#work(subagent, 3));
      // A host's own summary would void bound reasoning.
      if (!this.#isBound && (wasSummarised = this.#happens("summary", 6)))
        await this.#summarise(turn);
      while (!hasStandIn && this.#machine.hasDiskTrouble)
        await this.#step(turn, this.#project.note());
    });
    this.#isRewound = this.#host.rewind && !wasSummarised && this.#happens("rewind", 6);
    if (this.#isRewound) await conversation.rewind();
  }

  async #work(turn, steps) {
    for (let step = 0; step < steps; step++) {
      if (this.#random(2) === 0) await this.#strike(() => this.#machine.faults());
      else await this.#machine.mendOptions();
      const file = this.#anyFile();
      const kind = this.#random(10);
      if (kind === 0) await this.#step(turn, this.#project.edit(file));
      else if (kind === 1) await this.#writeAndRead(turn);
      else if (kind === 2) await this.#step(turn, this.#look(), this.#look(), this.#look());
      else await this.#step(turn, this.#look());
      if (this.#random(3) === 0) this.#project.change(file);
    }
  }

  async #writeAndRead(turn) {
    const written = this.#project.write();
    await this.#step(turn, written);
    await this.#step(turn, this.#project.read(written.file));
  }

  #anyFile() {
    return FILES[this.#random(FILES.length)];
  }

  #look() {
    const kind = ["read", "read", "read", "cat", "run"][this.#random(5)];
    return this.#project[kind](this.#anyFile());
  }

  async #step(turn, ...actions) {
    this.events.push(
      actions.map(({ call }) => `${call[0]} ${Object.values(call[1])[0]}`).join(" & ") + "\n",
    );
    await turn.step(...actions);
    this.#machine.passTime();
  }

  async #summarise(turn) {
    this.#maySummarise = true;
    await turn.overflow(this.#look());
    this.#maySummarise = false;
  }

  #happens(event, oneIn) {
    if (this.#random(oneIn) !== 0) return false;
    this.events.push(event);
    seen.add(event);
    return true;
  }

  async #strike(faultsNow) {
    while (this.#random(2) === 0) {
      const faults = Object.entries(faultsNow());
      if (faults.length === 0) return;
      const [fault, strike] = faults[this.#random(faults.length)];
      this.events.push(fault);
      seen.add("faults");
      seen.add(fault);
      await strike();
    }
  }
}

// The adapter holds the process open only while a call waits.
const keepAlive = setInterval(() => undefined, 1000);
const outerEnv = process.env;
for (let count = Number(first); !(seen.faults >= Number(wanted)); count++) {
  const story = new Story(seeded(`${seed}.${count}`));
  const endings = [];
  try {
    await story.tell({ after: (end) => endings.unshift(end) });
    seen.add("conversations");
  } catch (error) {
    console.error(`In conversation ${seed}.${count}:\n${story.events.join(", ")}\n${error.stack}`);
    process.exitCode = 1;
    break;
  } finally {
    for (const end of endings) await end();
    process.env = outerEnv;
    if (smallDisk) rmSync(join(smallDisk, "ctxfold"), { recursive: true, force: true });
  }
}
clearInterval(keepAlive);
console.log(JSON.stringify(seen));
