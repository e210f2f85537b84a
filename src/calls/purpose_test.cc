#include "calls/call.h"

#include <gtest/gtest.h>

#include <initializer_list>

namespace ctxfold::calls {
namespace {

void expect_purpose(Purpose purpose, std::initializer_list<const char*> lines) {
  for (const char* line : lines) EXPECT_EQ(purpose_of_command(line), purpose) << line;
}

TEST(Purpose, BuildsTestsAndInstallsAreRuns) {
  expect_purpose(
      Purpose::kRun,
      {"make -k", "cd web && CI=1 npm run test:unit 2>&1", "python3 -m pytest tests/list",
       "cargo test --lib list", "npx playwright test", "./gradlew :app:assemble",
       "sudo apt-get install -y jq", "docker build .", "go vet ./... && go test ./...",
       "for d in a b; do make -C $d; done", "cargo build | tee build.log",
       "git diff > before.patch; mvn verify", "make 2>&1 | tail -n 900",
       "bash -lc 'uv run pytest -q'", "git clone https://example.test/a.git"});
}

TEST(Purpose, ListingsHistoriesHelpPlansAndBenchmarksAreAnswers) {
  expect_purpose(Purpose::kAnswer, {"git log --stat",
                                    "git -C a blame b.py",
                                    "ls -R",
                                    "du -sk *",
                                    "make help",
                                    "./deploy --help",
                                    "terraform plan",
                                    "kubectl get pods -o yaml",
                                    "pip list",
                                    "gh issue view 4 --comments",
                                    "go test -run '^$' -bench .",
                                    "cargo bench",
                                    "npm run bench:parse",
                                    "mvn dependency:tree",
                                    "pytest --collect-only",
                                    "psql -c 'select 1'",
                                    "docker ps -a",
                                    "apt-get -s upgrade",
                                    "make -n",
                                    "cat a.csv b.csv",
                                    "./run-benchmarks.sh"});
}

TEST(Purpose, WhatTheAgentFilteredOrLoopedOverIsAnAnswer) {
  expect_purpose(
      Purpose::kAnswer,
      {"npm test | grep FAIL", "docker logs web | awk '$9 > 499'", "cargo test | tail -40",
       "tail -n 100 app.log", "journalctl -g oom", "cat a.json | jq '.items[]'",
       "for f in *.log; do echo $f; ./totals $f; done", "make && git status",
       "while read name; do ./ask $name; done < names", "cat names | xargs ./ask"});
}

TEST(Purpose, LogsAreKnownByTheirCommandOrTheirFile) {
  expect_purpose(Purpose::kLog,
                 {"gh run view 7 --log", "gh api repos/a/b/actions/jobs/7/logs", "kubectl logs web",
                  "docker compose logs db", "journalctl -u web", "cat /var/log/messages",
                  "tail -n 5000 app.log.1", "curl -s https://ci.test/job/7/consoleText"});
  expect_purpose(Purpose::kFile, {"cat rows.csv", "head -n 900 rows.csv", "cat src/log.py"});
}

TEST(Purpose, AnythingElseIsUnknown) {
  expect_purpose(Purpose::kUnknownCommand, {"./ci.sh", "python report.py", "npm run report",
                                            "cargo run", "make && ./report", "python -c test", ""});
}

TEST(Purpose, AToolWithoutACommandIsKnownByItsKind) {
  const auto of = [](const char* tool, const char* arguments) {
    return purpose_of(tool, describe_call(tool, arguments, "/w"));
  };
  EXPECT_EQ(of("bash", "{}"), Purpose::kUnstated);
  for (const char* list : {"aws s3 ls s3://b", "aws ec2 describe-instances", "az vm list -o tsv"})
    EXPECT_EQ(purpose_of_command(list), Purpose::kAnswer) << list;
  EXPECT_EQ(of("grep", R"({"pattern":"a"})"), Purpose::kAnswer);
  EXPECT_EQ(of("WebFetch", R"({"url":"https://a.test/guide"})"), Purpose::kAnswer);
  EXPECT_EQ(of("webfetch", R"({"url":"https://a.test/b/issues/4"})"), Purpose::kUnknownTool);
  EXPECT_EQ(of("ci_get_job_logs", "{}"), Purpose::kLog);
  EXPECT_EQ(of("git_log", "{}"), Purpose::kUnknownTool);
}

}  // namespace
}  // namespace ctxfold::calls
