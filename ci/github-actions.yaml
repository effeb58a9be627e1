# A workflow for your controller's repository: copy it to .github/workflows/kubechurn.yaml.
# Set the repository variable KUBECHURN_REPOSITORY to the OWNER/NAME of a copy of kubechurn's source,
# and adjust the step that builds your controller. To change the number of shards, edit matrix.shard alone.
name: kubechurn

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  SUBJECT: kubechurn.yaml

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.KUBECHURN_REPOSITORY }}
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go build -o kubechurn ./cmd/kubechurn
      - uses: actions/upload-artifact@v4
        with:
          name: kubechurn
          path: kubechurn

  shard:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Build your controller
        run: make build
      - uses: actions/download-artifact@v4
        with:
          name: kubechurn
          path: ${{ runner.temp }}/bin
      - name: Put kubechurn on the path
        run: |
          chmod +x "$RUNNER_TEMP/bin/kubechurn"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Allow the user namespaces that a Pod needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the built-in suite
        run: kubechurn run --subject "$SUBJECT" --shard "$SHARD" --out out/run
      - name: Explore
        if: ${{ !cancelled() }}
        # The run's number is the same in every shard, and gives each run new plans.
        run: kubechurn explore --subject "$SUBJECT" --seed "$GITHUB_RUN_NUMBER" --plans 150 --shard "$SHARD" --out out/explore
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: out
          overwrite: true

  # Make this the required check: it also fails when a shard has left no report.
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - run: chmod +x artifacts/kubechurn/kubechurn
      - name: Merge the suite's shards
        run: artifacts/kubechurn/kubechurn report artifacts/shard-*/run --out merged/run
      - name: Merge the exploration's shards
        if: ${{ !cancelled() }}
        run: artifacts/kubechurn/kubechurn report artifacts/shard-*/explore --out merged/explore
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: merged
          overwrite: true
