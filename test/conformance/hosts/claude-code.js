import { join } from "node:path";
import { ClaudeCode } from "../../support/claude-code.js";

const RUNNER =
  "---\nname: runner\ndescription: Runs tests\ntools: Read, Bash\n---\nRun the tests.\n";
const DENIED = { permissions: { deny: ["mcp__ctxfold__headroom_retrieve"] } };

export default class extends ClaudeCode {
  static restrictions = [
    {
      name: "plan mode",
      retrieves: true,
      readsOnly: true,
      options: { flags: ["--permission-mode", "plan"] },
    },
    { name: "a subagent with a list of tools", retrieves: false, subagent: "runner" },
    { name: "an agent denied the tool", retrieves: false, settings: { settings: DENIED } },
  ];

  instructionFile = "CLAUDE.md";

  configure(settings) {
    super.configure(settings);
    this.flags.push("--model", settings.modelId);
    this.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW = `${Math.max(settings.contextLimit, 100_000)}`;
    this.write(".claude/agents/runner.md", RUNNER);
  }

  rewind(session, words) {
    const rows = this.read(this.transcript(session))
      .trim()
      .split("\n")
      .map((row) => JSON.parse(row));
    let row = rows.find((one) => one.type === "user" && JSON.stringify(one).includes(words));
    // The rows just above it may be of a turn that was taken back.
    while (row.type !== "assistant") row = rows.find(({ uuid }) => uuid === row.parentUuid);
    return { session, flags: ["--resume-session-at", row.uuid] };
  }

  writeCall = (path, content) => ["Write", { file_path: join(this.project, path), content }];
  subagentCall = (prompt, subagent_type) => [
    "Agent",
    { description: "Help", prompt, subagent_type, run_in_background: false },
  ];
}
