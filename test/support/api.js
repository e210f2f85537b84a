import { open } from "ctxfold/api";
import { Sandbox } from "./sandbox.js";

/** Opens the JavaScript API in a sandbox. The engine inherits this process's environment. */
export async function openIn(t, settings = {}, env = {}) {
  const sandbox = new Sandbox(t);
  const before = process.env;
  process.env = { ...sandbox.env, ...env };
  t.after(() => (process.env = before));
  const options = { storage: { kind: "memory" }, ...settings.options };
  const ctxfold = await open({ ...settings, options, worktree: sandbox.project });
  t.after(() => ctxfold.close());
  return ctxfold;
}
