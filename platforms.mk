# Builds and tests for other platforms. They take too long for .ci/run; docs/install.md has results.
PLATFORMS ?= linux-x64 linux-arm64 win32-x64
NATIVE = $(shell node -p 'process.platform + "-" + process.arch')
FOREIGN = $(filter-out $(NATIVE),$(PLATFORMS))

build_of = $(if $(filter $(NATIVE),$1),$(BUILD),build-$1)
engine_of = $(call build_of,$1)/stripped/bin/ctxfold$(if $(filter win32-%,$1),.exe)

.PHONY: dist engines test-emulated test-libcxx test-debian13

# The MinGW linker takes time that grows with the square of a unit's size.
configure-%: node_modules/.installed
	@scripts/system-packages.sh build $*
	@$(CMAKE) -B build-$* --toolchain $(CURDIR)/cmake/toolchains/$*.cmake \
	  -DCTXFOLD_WIDE_UNITS=$(if $(filter win32-%,$*),OFF,ON)

engine-%: configure-%
	cmake --build build-$* --target ctxfold
	@cmake --install build-$* --component engine --strip --prefix build-$*/stripped >/dev/null

tests-%: configure-%
	cmake --build build-$* --target ctxfold_tests

engines: build
	@cmake --install $(BUILD) --component engine --strip --prefix $(BUILD)/stripped >/dev/null
	@$(if $(FOREIGN),$(MAKE) --no-print-directory $(FOREIGN:%=engine-%))

dist: engines
	@rm -rf dist/release
	node scripts/release.js dist/release $(foreach name,$(PLATFORMS),$(name)=$(call engine_of,$(name)))

test-emulated: engines
	@$(MAKE) --no-print-directory $(FOREIGN:%=tests-%)
	@scripts/system-packages.sh emulators
	cmake --build $(BUILD) --target write_input
	PLATFORMS="$(PLATFORMS)" node --test --test-reporter=spec test/emulated/*.test.js

# The compiler and standard library of macOS, on Linux.
test-libcxx: engine-libcxx tests-libcxx
	build-libcxx/ctxfold_tests --gtest_brief=1

DEBIAN_ROOT ?= /var/tmp/ctxfold-debian13
test-debian13:
	@scripts/system-packages.sh debian-root
	scripts/test-in-debian.sh trixie $(DEBIAN_ROOT)
