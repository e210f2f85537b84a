import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "./sandbox.js";

/** Packs the checkout, as it is built, into the sandbox. Returns the tarball's path. */
export async function pack(sandbox) {
  const flags = ["--ignore-scripts", "--json", "--pack-destination", sandbox.root];
  const { stdout } = await sandbox.run("npm", ["pack", checkout, "--offline", ...flags]);
  return join(sandbox.root, JSON.parse(stdout)[0].filename);
}

/** Commits the checkout's sources to a new repository in the sandbox. Returns its URL for npm. */
export async function gitUrl(sandbox) {
  const origin = join(sandbox.root, "origin");
  const query = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  for (const file of (await sandbox.run("git", query, { cwd: checkout })).stdout.split("\0")) {
    if (file && existsSync(join(checkout, file))) cpSync(join(checkout, file), join(origin, file));
  }
  const commit = "git init -q && git add . && git -c user.name=test -c user.email= commit -qm test";
  await sandbox.run("sh", ["-c", commit], { cwd: origin });
  return `git+file://${origin}`;
}
