// Permissions do not bind root, but a mount does.
import { spawnSync } from "node:child_process";

export const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

/** A command that mounts `folder` for itself alone, and then runs its remaining arguments. */
export function mounting(how, folder) {
  return ["unshare", "-rm", "sh", "-c", `mount ${how} "$0" && exec "$@"`, folder];
}
