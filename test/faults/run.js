// node run.js SEED FAULTS [SMALL_DISK]: drives random conversations through the OpenCode v1 adapter
// and the real engine until that many faults have struck, and prints what it saw as JSON.
import assert from "node:assert/strict";
import { seeded } from "../support/seeded.js";
import { BOUND, EDITABLE, V1Session } from "../support/v1-session.js";
import { RandomAgent } from "./agent.js";
import { Machine } from "./machine.js";

const [seed, wanted, smallDisk] = process.argv.slice(2);
const STEPS = 30;
const seen = { faults: 0, conversations: 0, requests: 0, batches: 0, hashes: 0 };

let random;
const machine = new Machine((limit) => random(limit), process.cwd(), smallDisk);

const toolsOf = ({ hooks }) =>
  Object.entries(hooks.tool ?? {}).map(([name, { description, args }]) => [
    name,
    description,
    Object.keys(args),
  ]);

async function strike(story) {
  while (random(2) === 0) {
    const faults = Object.entries(machine.faults());
    const [name, fault] = faults[random(faults.length)];
    story.push(name);
    seen.faults++;
    seen[name] = (seen[name] ?? 0) + 1;
    await fault();
  }
}

/** Only a batch may change a sent result, and on a bound model there is none. */
function checkRequest(session, before, sent, batchWasChosen) {
  const changed = before.findIndex((text, i) => text !== sent[i]);
  if (changed < 0) return;
  const [was, is] = [before, sent].map((texts) => texts[changed].slice(-300));
  assert.ok(session.model !== BOUND && batchWasChosen, `result ${changed}\nwas: ${was}\nis: ${is}`);
  const size = (texts) => texts.slice(0, before.length).join("").length;
  assert.ok(size(sent) < size(before), "a batch made the request larger");
  seen.batches++;
}

async function checkHashes(session, agent, hashes) {
  const originals = new Set([...agent.outputs, ...session.states.map(({ output }) => output)]);
  for (const hash of hashes) {
    const reply = await session.retrieve(machine.window, hash);
    // A note may come with an original, such as that its file has changed since.
    const isWhole =
      originals.has(reply) ||
      [...originals].some((text) => text.length > 100 && reply.includes(text));
    assert.ok(isWhole, `${hash}: ${reply.slice(0, 300)}`);
  }
  seen.hashes += hashes.size;
}

async function converse(name, story) {
  random = seeded(name);
  const session = new V1Session(name, random(2) === 0 ? BOUND : EDITABLE);
  const agent = new RandomAgent(random);
  const tools = toolsOf(machine.window);
  const hashes = new Set();
  let before = await session.request(machine.window);
  machine.passTime();
  await machine.restart();
  for (let step = 0; step < STEPS; step++) {
    if (random(8) === 0) {
      story.push("turn");
      session.answer([{ type: "text", text: "That is done." }]);
      session.say("Go on", random(2) * 3600_000);
    } else {
      story.push("step");
      if (random(4) === 0) await strike(story);
      await machine.during(() => session.step(machine.window, ...agent.calls()));
    }
    await strike(story);
    const { batches } = machine.engines;
    const sent = await machine.during(() => session.request(machine.window));
    story.push(`request with ${sent.length} results\n`);
    checkRequest(session, before, sent, machine.engines.batches > batches || machine.diedInCall);
    assert.deepEqual(toolsOf(machine.window), tools);
    for (const [, hash] of sent.join("\n").matchAll(/hash=(\w{24})\]/g)) hashes.add(hash);
    before = sent;
    seen.requests++;
    machine.passTime();
  }
  await machine.recover();
  await checkHashes(session, agent, hashes);
  await session.delete(machine.window);
}

await machine.recover();
while (seen.faults < Number(wanted)) {
  const name = `${seed}.${seen.conversations++}`;
  const story = [];
  await converse(name, story).catch((error) => {
    console.error(`In conversation ${name}:\n${story.join(", ")}\n${error.stack}`);
    machine.engines.signal("SIGKILL");
    process.exit(1);
  });
}
await machine.close();
console.log(JSON.stringify(seen));
