# What .ci/run only samples, run whole. A failed job's log has the command that replays its case.
name: Sweeps

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: sweeps

jobs:
  sweep:
    name: make ${{ matrix.make }}
    strategy:
      fail-fast: false
      matrix:
        make:
          - faults FAMILIES=nodetask
          - faults FAMILIES=platform
          - faults FAMILIES=spawner
          - faults FAMILIES=sriov
          - faults FAMILIES=vm
          - walk SEEDS=100
          - conformance
          - differential SEEDS=100
          - fuzz FUZZ_SECONDS=600
          - test MODE=tsan PARTS="admission nodetask sriov vm"
          - test MODE=tsan PARTS=platform
          - test MODE=tsan PARTS=spawner
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Each run takes seeds that no earlier one has had, and a run that is repeated takes the same.
      - run: make ${{ matrix.make }} SEED=$((GITHUB_RUN_NUMBER * 1000))
      - name: Keep the inputs that the fuzzer found
        if: failure() && startsWith(matrix.make, 'fuzz')
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-findings
          path: |
            build/fuzz/*.log
            build/fuzz/*-crash-*
            build/fuzz/*-leak-*
            build/fuzz/*-oom-*
            build/fuzz/*-timeout-*
