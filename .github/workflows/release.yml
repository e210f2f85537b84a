# Builds and tests every platform, and drafts a release for a tag. It publishes nothing to npm.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "14.0"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - if: runner.os == 'macOS'
        run: command -v ninja || brew install ninja
      - run: make test-engine demo engines PLATFORMS=${{ matrix.platform }}
      - run: node --test test/cli.test.js test/api.test.js
      - uses: actions/upload-artifact@v4
        with:
          name: engine-${{ matrix.platform }}
          path: build/stripped/bin/ctxfold

  build-windows:
    runs-on: ubuntu-24.04
    outputs:
      source: ${{ steps.build.outputs.source }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - id: build
        run: |
          make engine-win32-x64 tests-win32-x64
          echo "source=$PWD" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with: { name: engine-win32-x64, path: build-win32-x64/stripped/bin/ctxfold.exe }
      - uses: actions/upload-artifact@v4
        with: { name: tests-win32-x64, path: build-win32-x64/ctxfold_tests.exe }

  test-windows:
    needs: build-windows
    runs-on: windows-2025
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: tests-win32-x64 }
      - name: Put the checkout where the tests were compiled to look for it
        run: |
          drive=${PWD:0:2}
          mkdir -p "$drive$SOURCE"
          cp -r . "$drive$SOURCE"
        env:
          SOURCE: ${{ needs.build-windows.outputs.source }}
      - run: ./ctxfold_tests.exe --gtest_brief=1

  package:
    needs: [build, test-windows]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - uses: actions/download-artifact@v4
        with: { pattern: engine-*, path: build/engines }
      - run: |
          make dist/types/api.d.ts
          npm run build
          engines=()
          for folder in build/engines/engine-*; do
            engines+=("${folder##*engine-}=$(echo "$folder"/ctxfold*)")
          done
          node scripts/release.js dist/release "${engines[@]}"
      - uses: actions/upload-artifact@v4
        with: { name: release, path: dist/release }

  install:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - uses: actions/download-artifact@v4
        with: { name: release }
      - name: Install the packages, fold a log and get it back
        run: |
          npm install --global --offline --ignore-scripts ./ctxfold-[0-9]*.tgz ./ctxfold-${{ matrix.platform }}-*.tgz
          seq -f '2026-01-01T10:00:00Z INFO request %g served' 3000 >log.txt
          ctxfold compress --json log.txt >folded.json
          ctxfold retrieve "$(node -p 'require("./folded.json").hash')" | cmp - log.txt

  draft:
    if: github.ref_type == 'tag'
    needs: install
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { name: release }
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
