#!/usr/bin/env bash
# test-sanitized.sh BUILD: runs the C++ tests of a sanitized build, then its command and servers.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath "$1")

# Reports go to files, since a test may expect its process to fail, or never wait for it.
rm -rf "$build/reports"
mkdir "$build/reports"
export {A,UB,T}SAN_OPTIONS="log_path=$build/reports/process"

status=0
seq 0 1 | xargs -P2 -I{} env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX={} \
  "$build/ctxfold_tests" --gtest_brief=1 || status=1
CTXFOLD_SANITIZED=$build/ctxfold node --test --test-reporter=spec --test-timeout=900000 \
  --test-concurrency=2 test/{cli,mcp,replay,stats,released-store,serve-*}.test.js || status=1
! grep -r '' "$build/reports" || status=1
exit "$status"
