# Copy this to .github/workflows/. Give "Install" perfkb's URL, and "Measure" your own commands.
name: Benchmarks

on:
  push:
    branches: [main]
  pull_request:

# Jobs on main take turns, so that each adds to the history of the one before.
concurrency: benchmarks-${{ github.ref }}

permissions:
  contents: read

jobs:
  benchmarks:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - name: Install
        run: |
          sudo apt-get install -y hyperfine
          pipx install "perfkb @ git+URL"

      - name: Measure
        run: |
          hyperfine --export-json bench.json 'app parse' 'app index'

      - uses: actions/cache/restore@v4
        with:
          path: perfkb.duckdb
          key: benchmarks-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: benchmarks-

      - name: Gate
        if: github.event_name == 'pull_request' && hashFiles('perfkb.duckdb') != ''
        run: |
          perfkb gate bench.json --history main --git . --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Record
        if: github.event_name == 'push'
        run: |
          perfkb import bench.json --as main --algorithm "$GITHUB_SHA" --git . --as-repetitions

      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with:
          path: perfkb.duckdb
          key: benchmarks-${{ github.run_id }}-${{ github.run_attempt }}
