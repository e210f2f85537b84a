# `make demo` and `make test` are all that a fresh machine needs; each installs what it lacks.
BUILD ?= build
CMAKE = cmake -S . -G Ninja --log-level=WARNING
# An install of the package sets this to `:`, so that it never changes the system.
INSTALL_TOOLS = scripts/system-packages.sh
CXX_FILES = $(shell git ls-files --cached --others --exclude-standard '*.cc' '*.h')

.PHONY: all build demo test test-engine test-hosts test-slow test-faults build-sanitized test-sanitized \
  build-threads test-threads bench fuzz lint format clean

all: build

include platforms.mk

build: node_modules/.installed dist/types/api.d.ts
	@$(INSTALL_TOOLS) build
	@$(CMAKE) -B $(BUILD) -DCTXFOLD_TESTS=$(if $(wildcard $(BUILD)/ctxfold_tests),ON,OFF)
	@cmake --build $(BUILD) --target ctxfold
	@node scripts/bundle.js
	@cmake --install $(BUILD) --component engine --strip --prefix dist/$$(uname -s)-$$(uname -m) >/dev/null

demo: build
	@scripts/demo.sh

test: test-engine test-hosts

test-engine: node_modules/.installed
	@$(INSTALL_TOOLS) build cache
	@$(CMAKE) -B $(BUILD) -DCTXFOLD_TESTS=ON
	@cmake --build $(BUILD)
	$(BUILD)/ctxfold_tests --gtest_brief=1

# A file that hangs fails by name, after 15 minutes.
test-hosts: build
	@$(INSTALL_TOOLS) test
	@scripts/install-hosts.sh
	node --test --test-reporter=spec --test-timeout=900000 --test-concurrency=2 test/*.test.js

# Long scenarios, outside .ci/run.
test-slow: build
	@$(INSTALL_TOOLS) test
	@scripts/install-hosts.sh
	node --test --test-reporter=spec --test-concurrency=1 test/slow/*.test.js

# The random faults, kills and calls of docs/reliability.md, at full length.
test-faults: build
	@$(INSTALL_TOOLS) test
	CTXFOLD_FAULTS=2000 CTXFOLD_KILLS=1000 CTXFOLD_CALLS=100000 node --test --test-reporter=spec \
	  --test-concurrency=1 test/faults.test.js test/reliability.test.js test/memory.test.js test/cli.test.js

# ThreadSanitizer cannot share a build with the other two.
build-sanitized: SANITIZERS = address,undefined
build-threads: SANITIZERS = thread
build-sanitized build-threads: node_modules/.installed
	@$(INSTALL_TOOLS) build
	@$(CMAKE) -B $@ -DCTXFOLD_SANITIZE=$(SANITIZERS) -DCMAKE_BUILD_TYPE=Sanitized -DCTXFOLD_WIDE_UNITS=ON
	@cmake --build $@

test-sanitized test-threads: test-%: build-% build
	@$(INSTALL_TOOLS) test
	@scripts/install-hosts.sh
	scripts/test-sanitized.sh $<

bench:
	@$(MAKE) --no-print-directory build >&2
	@$(INSTALL_TOOLS) bench >&2
	@$(CMAKE) -B $(BUILD) -DCTXFOLD_BENCH=ON >&2
	@cmake --build $(BUILD) --target ctxfold_bench write_input >&2
	@npm ci --prefix bench --ignore-scripts --no-audit --no-fund >&2
	@node bench/report.js $(BUILD)

# `make fuzz FUZZERS="fold wire" FUZZ_SECONDS=600` runs only those, and for longer.
FUZZ_SECONDS ?= 120
fuzz: node_modules/.installed
	@$(INSTALL_TOOLS) build fuzz
	@$(CMAKE) -B build-fuzz -DCTXFOLD_TESTS=OFF -DCTXFOLD_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++-22 \
	  -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only" \
	  -DCTXFOLD_SANITIZE=fuzzer-no-link,address,undefined
	@cmake --build build-fuzz --target fuzzers
	@fuzz/run.sh build-fuzz $(FUZZ_SECONDS) $(FUZZERS)

lint: node_modules/.installed
	@$(INSTALL_TOOLS) build bench lint
	@clang-format-22 --dry-run --Werror $(CXX_FILES)
	npm run --silent lint
	node scripts/check-layout.js
	@$(CMAKE) -B build-lint -DCTXFOLD_TESTS=ON -DCTXFOLD_BENCH=ON -DCTXFOLD_FUZZ=ON \
	  -DCTXFOLD_WIDE_UNITS=ON
	node scripts/check-alone.js build-lint
	run-clang-tidy-22 -p build-lint -quiet -hide-progress -extra-arg=-Wno-unknown-warning-option '\.(cc|cxx)$$'

format:
	@clang-format-22 -i $(CXX_FILES)
	@npm run --silent format

clean:
	rm -rf build build-* dist

node_modules/.installed: package-lock.json
	@$(INSTALL_TOOLS) build
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

dist/types/api.d.ts: adapters/api.ts adapters/protocol.ts node_modules/.installed
	@node_modules/.bin/tsc adapters/api.ts --declaration --emitDeclarationOnly --noCheck \
		--target es2022 --module nodenext --strict --types node --outDir dist/types
