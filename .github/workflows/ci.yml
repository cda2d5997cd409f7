# SPDX-License-Identifier: BSD-2-Clause
# Explained in docs/guide/ci.md. No job needs KVM, TAP or a privileged container.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  DEBIAN_FRONTEND: noninteractive

jobs:
  bundle:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      - name: Digest the sources
        id: sources
        run: |
          key=$(capio bundle --key)
          echo "key=$key" >>"$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        id: cache
        with:
          path: capio-bundle.tar.xz
          key: capio-bundle-debian12-${{ steps.sources.outputs.key }}
      - name: Build the emulator and the guest
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          apt-get update
          capio doctor --packages --toolchain | xargs apt-get install -y --no-install-recommends
          capio bundle
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: capio-bundle.tar.xz
          compression-level: 0
          overwrite: true
          if-no-files-found: error

  verify:
    needs: bundle
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 15
    permissions:
      contents: read
      security-events: write
    env:
      POLICY: manifests/e1000e.toml
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha || github.sha }}
          path: base
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v5
        with:
          name: bundle
      - run: capio build --from capio-bundle.tar.xz
      - run: capio verify "$POLICY" --base "base/$POLICY" --out verdict
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: capio report verdict --markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() && hashFiles('verdict/results.sarif') != '' }}
        continue-on-error: true # code scanning may be off
        with:
          sarif_file: verdict/results.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: verdict
          path: verdict
          overwrite: true

  scenarios:
    needs: bundle
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v5
        with:
          name: bundle
      - name: Install the bundle
        id: ready
        run: capio build --from capio-bundle.tar.xz
      - name: Every scenario holds
        run: capio run --shard "$SHARD/${{ strategy.job-total }}" --out "capio-results/run-$SHARD"
      - name: Every attack can succeed
        if: ${{ !cancelled() && steps.ready.outcome == 'success' }}
        run: capio controls --shard "$SHARD/${{ strategy.job-total }}" --out "capio-results/controls-$SHARD"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: capio-results
          overwrite: true

  report:
    needs: [bundle, scenarios]
    if: ${{ !cancelled() && needs.bundle.result == 'success' }}
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          merge-multiple: true
          path: capio-results
      - name: Write the job summary
        run: capio report capio-results --markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Merge the shards
        if: ${{ !cancelled() }}
        run: capio report capio-results
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            capio-results/report.html
            capio-results/junit.xml
          overwrite: true
          if-no-files-found: error

  # capio's own linters, tests and manual. A project that only uses capio leaves this job out.
  test:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init # reaps the orphans that tests make
    timeout-minutes: 120
    env:
      CAPIO_CACHE: /var/cache/capio
      PYTEST_ADDOPTS: --junitxml=build/junit.xml
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6 # for actionlint
        with:
          go-version: stable
          cache: false
      - uses: actions/cache@v4
        with:
          path: /var/cache/capio/*/products
          key: capio-products-${{ hashFiles('qemu-patches/**', 'guest/**', 'devices/**', 'toolchain/**', 'host-harness/capio/build/*.py') }}
          restore-keys: capio-products-
      - name: make test, make lowest, then make manual
        run: .ci/run
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: tests
          path: build/junit*.xml
          overwrite: true
