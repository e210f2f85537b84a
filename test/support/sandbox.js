// An empty home and project, so that a test sees nothing of the machine's user.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
/** The engine of a sanitized build, if that is under test. */
export const sanitized = process.env.CTXFOLD_SANITIZED;
export const engine = sanitized ?? join(checkout, "build", "ctxfold");
const SANITIZER_OPTIONS = Object.entries(process.env).filter(([name]) => /SAN_OPTIONS$/.test(name));

const LARGEST_OUTPUT = 256 * 1024 * 1024;

export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), "ctxfold-test-")));
  home = join(this.root, "home");
  project = join(this.root, "project");
  env = { PATH: process.env.PATH, HOME: this.home, TMPDIR: join(this.root, "tmp") };
  #running = new Set();

  /** Lasts as long as the test `t`. */
  constructor(t) {
    for (const folder of [this.home, this.project, this.env.TMPDIR]) mkdirSync(folder);
    Object.assign(this.env, Object.fromEntries(SANITIZER_OPTIONS));
    t.after(() => this.close());
  }

  async close() {
    for (const { child } of this.#running) {
      child.kill("SIGKILL");
      // A process that outlives its parent keeps these open, and the parent would never close.
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
    }
    await Promise.all(this.#running);
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Writes a text, or any other value as JSON, relative to the project. Returns the path. */
  write(path, content, options) {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content), options);
    return file;
  }

  read(path) {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  /** Resolves to `{ status, stdout, stderr }`, and has the process as `child`. */
  spawn(program, args, { cwd = this.project } = {}) {
    const options = { cwd, env: this.env, maxBuffer: LARGEST_OUTPUT };
    let child;
    const ended = new Promise((resolve) => {
      child = execFile(program, args, options, (error, stdout, stderr) => {
        this.#running.delete(ended);
        resolve({ status: error?.signal ?? error?.code ?? 0, stdout, stderr });
      });
    });
    child.stdin.end();
    this.#running.add(Object.assign(ended, { child }));
    return ended;
  }

  /** Ends a process that was started otherwise along with the test. */
  adopt(child, ended) {
    this.#running.add(Object.assign(ended, { child }));
  }

  /** Like `spawn`, but throws unless the program succeeds. */
  async run(program, args, options) {
    const { status, stdout, stderr } = await this.spawn(program, args, options);
    if (status === 0) return { stdout, stderr };
    throw new Error(`${program} ended with ${status}:\n${stdout.slice(-2000)}\n${stderr}`);
  }

  /** Starts a server, and waits until it prints its loopback address. */
  async listen(program, args, options) {
    const ended = this.spawn(program, args, options);
    const address = await new Promise((resolve, reject) => {
      let printed = "";
      const read = (chunk) => {
        const found = (printed += chunk).match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/);
        if (found) resolve(found[0]);
      };
      for (const stream of [ended.child.stdout, ended.child.stderr]) stream.on("data", read);
      ended.then(() => reject(new Error(`${program} ended before it listened:\n${printed}`)));
    });
    return { address, stop: () => (ended.child.kill(), ended) };
  }

  ctxfold(...args) {
    return this.spawn(engine, args);
  }

  /** Has each engine note its process id. Returns a function that lists them, oldest first. */
  watchEngines() {
    const list = this.write(join(this.root, "engines"), "");
    const script = `#!/bin/sh\necho $$ >>'${list}'\nexec '${engine}' "$@"\n`;
    this.env.CTXFOLD_BINARY = this.write(join(this.root, "engine"), script, { mode: 0o755 });
    return () => this.read(list).split("\n").filter(Boolean).map(Number);
  }
}
