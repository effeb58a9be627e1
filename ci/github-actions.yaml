# A sharded workflow for your controller's repository: copy it to .github/workflows/kubechurn.yaml.
# Set the repository variable KUBECHURN_REPOSITORY to the OWNER/NAME of a copy of kubechurn's source and, if that is
# private, the secret KUBECHURN_TOKEN to a token that can read it. Adjust the step that builds your controller.
# To change the number of shards, edit matrix.shard alone.
name: kubechurn

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  SUBJECT: kubechurn.yaml

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      OUT: out/shard-${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build your controller
        run: make build
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.KUBECHURN_REPOSITORY }}
          token: ${{ secrets.KUBECHURN_TOKEN || github.token }}
          path: .kubechurn
          persist-credentials: false
      - name: Run the built-in suite
        uses: ./.kubechurn
        with:
          command: run --subject "$SUBJECT" --shard "$SHARD" --out "$OUT/run"
          artifact: ""
      - name: Explore
        if: ${{ !cancelled() }}
        # The run's number is the same in every shard, and gives each run new plans.
        run: kubechurn explore --subject "$SUBJECT" --seed "$GITHUB_RUN_NUMBER" --plans 150 --shard "$SHARD" --out "$OUT/explore"
      - uses: actions/upload-artifact@v6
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
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.KUBECHURN_REPOSITORY }}
          token: ${{ secrets.KUBECHURN_TOKEN || github.token }}
          path: .kubechurn
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: artifacts
          merge-multiple: true
      - name: Merge the suite's shards
        uses: ./.kubechurn
        with:
          command: report artifacts/shard-*/run --out merged/run
          artifact: ""
      - name: Merge the exploration's shards
        if: ${{ !cancelled() }}
        run: kubechurn report artifacts/shard-*/explore --out merged/explore
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: report
          path: merged
          overwrite: true
