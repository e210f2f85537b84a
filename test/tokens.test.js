// The engine's token estimate against the real o200k_base tokenizer.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { checkout, Sandbox } from "./support/sandbox.js";
import { failingBuild, outputOf, serviceLog } from "./support/workload.js";

const CHINESE = `## 排查记录
昨天晚上发布之后，订单服务的响应时间明显变长。我们先检查了数据库连接池，发现连接数一直停在上限。
日志里反复出现“等待连接超时”，但是数据库本身的负载并不高，所以问题应该在应用这一侧。
对比两个版本的代码以后，我们找到了原因：新增的导出功能在出错时没有释放连接。
修复方法很简单，把释放连接的操作移到 finally 里面，并且补充了一个回归测试。
重新部署后观察了两个小时，平均响应时间从 850 毫秒降到 40 毫秒，没有再出现超时。
后续计划：为连接池增加监控和告警，在代码评审时重点关注资源的释放，同时更新运维手册。
`;

/** How far the estimate is from the count, as a share of the count. */
async function errorOn(sandbox, text) {
  const file = sandbox.write("text", text);
  const { stdout } = await sandbox.ctxfold("compress", file, "--json", "--tool", "read");
  const exact = countTokens(text, { disallowedSpecial: new Set() });
  return Math.abs(JSON.parse(stdout).tokensBefore - exact) / exact;
}

function filesIn(folder) {
  return readdirSync(join(checkout, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(checkout, folder, entry.name), "utf8"));
}

test("the estimate is within 10% on nine in ten of the project's own texts", async (t) => {
  const sandbox = new Sandbox(t);
  const folders = ["docs", "docs/examples", "adapters", "src/store", "src/text", "test/support"];
  const texts = folders.flatMap(filesIn).filter((text) => text.length > 1024);
  let close = 0;
  for (const text of texts) close += (await errorOn(sandbox, text)) <= 0.1 ? 1 : 0;
  t.diagnostic(`${close} of ${texts.length}`);
  assert.ok(texts.length > 30 && close >= 0.9 * texts.length);
});

test("the estimate is within 10% on a compiler's output, a log and Chinese", async (t) => {
  const sandbox = new Sandbox(t);
  const build = await outputOf(sandbox, failingBuild(sandbox));
  for (const [name, text] of Object.entries({ build, log: serviceLog(500), chinese: CHINESE })) {
    const error = await errorOn(sandbox, text);
    t.diagnostic(`${name}: ${(100 * error).toFixed(1)}%`);
    assert.ok(error <= 0.1, name);
  }
});
