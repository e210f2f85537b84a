import { join } from "node:path";
import { checkout } from "./sandbox.js";

/** Packs the checkout, as it is built, into the sandbox. Returns the tarball's path. */
export async function pack(sandbox) {
  const flags = ["--ignore-scripts", "--json", "--pack-destination", sandbox.root];
  const { stdout } = await sandbox.run("npm", ["pack", checkout, "--offline", ...flags]);
  return join(sandbox.root, JSON.parse(stdout)[0].filename);
}
