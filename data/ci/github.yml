# Written from the recipe by: @command@
name: wheels
"on":
  push:
    branches: @triggers@
  pull_request:
  workflow_dispatch:
%if gpu
    inputs:
      run:
        description: Only test the wheels of the earlier run with this id
%end
permissions:
  contents: read
defaults:
  run:
    shell: bash
env:
%if gpu
  FELLOE_RUN: ${{ inputs.run || github.run_id }}
%end
%unless gpu
  FELLOE_RUN: ${{ github.run_id }}
%end
jobs:
%each builds
  @job@:
%if gpu
    if: ${{ !inputs.run }}
%end
    name: build ${{ matrix.group }}
    runs-on: @pool@
    permissions: {contents: read, actions: read, security-events: write}
    strategy:
      fail-fast: false
      matrix:
        include:
          @matrix@
    env:
      BUILDS: ${{ matrix.builds }}
      GROUP: ${{ matrix.group }}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0, submodules: recursive, persist-credentials: false}
%if install
      - name: Install felloe
        run: |
          @install@
%end
      - uses: actions/cache@v5
        with:
          path: ${{ runner.temp }}/felloe-cache
          key: felloe:${{ matrix.group }}:${{ github.ref_name }}:${{ github.sha }}
          restore-keys: |
            felloe:${{ matrix.group }}:${{ github.ref_name }}:
            felloe:${{ matrix.group }}:
      - name: Build
%if secrets
        env:
          @secrets@
%end
        run: |
          export FELLOE_CACHE_DIR="$RUNNER_TEMP/felloe-cache"
          @build@ --only "$BUILDS" -o "$RUNNER_TEMP/wheelhouse" \
%if store
            --store @store@ --run-id "$FELLOE_RUN"
%end
%unless store
            --store "$RUNNER_TEMP/store" --run-id "$FELLOE_RUN"
          tar -cf "$RUNNER_TEMP/build-$GROUP.tar" -C "$RUNNER_TEMP/store" .
%end
          rm -rf "$RUNNER_TEMP"/felloe-cache/{prefixes,downloads,work,runs}
          felloe cache prune --older-than 7d
%unless store
      - uses: actions/upload-artifact@v6
        with:
          name: felloe-build-${{ matrix.group }}
          path: ${{ runner.temp }}/build-${{ matrix.group }}.tar
          overwrite: true
%end
      - name: Report
        id: report
        if: ${{ !cancelled() }}
        run: |
          felloe report "$RUNNER_TEMP/wheelhouse" --markdown >>"$GITHUB_STEP_SUMMARY"
          felloe report "$RUNNER_TEMP/wheelhouse" --sarif -o "$RUNNER_TEMP/scan.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        continue-on-error: true  # code scanning may be off
        with:
          sarif_file: ${{ runner.temp }}/scan.sarif
          category: ${{ matrix.group }}
%end
%each tests
  @job@:
    needs: @build_jobs@
    if: ${{ !cancelled() && !failure() }}
    name: test ${{ matrix.group }}
    runs-on: @pool@
    permissions: {actions: read}
    strategy:
      fail-fast: false
      matrix:
        include:
          @matrix@
    env:
      BUILDS: ${{ matrix.builds }}
      GROUP: ${{ matrix.group }}
    steps:
%if install
      - name: Install felloe
        run: |
          @install@
%end
%unless store
      - uses: actions/download-artifact@v7
        with:
          name: felloe-build-${{ matrix.group }}
          path: ${{ runner.temp }}/parts
          run-id: ${{ env.FELLOE_RUN }}
          github-token: ${{ github.token }}
%end
      - name: Test
%if secrets
        env:
          @secrets@
%end
        run: |
%if store
          felloe test --store @store@ --run "$FELLOE_RUN" --only "$BUILDS" --again
%end
%unless store
          mkdir "$RUNNER_TEMP/store"
          tar -xf "$RUNNER_TEMP/parts/build-$GROUP.tar" -C "$RUNNER_TEMP/store"
          felloe test --store "$RUNNER_TEMP/store" --run "$FELLOE_RUN" --only "$BUILDS" --again
          tar -cf "$RUNNER_TEMP/@job@-$GROUP.tar" -C "$RUNNER_TEMP/store" runs
      - uses: actions/upload-artifact@v6
        with:
          name: felloe-@job@-${{ matrix.group }}
          path: ${{ runner.temp }}/@job@-${{ matrix.group }}.tar
          overwrite: true
%end
%end
%each publish
  publish:
    needs: @all_jobs@
    if: @on_release_branch@
    runs-on: @pool@
%if environment
    environment: @environment@
%end
%if trusted
    permissions: {id-token: write}
%end
    steps:
%if install
      - name: Install felloe
        run: |
          @install@
%end
%if trusted
      - name: Install twine
        run: |
          python3 -m venv "$RUNNER_TEMP/twine"
          "$RUNNER_TEMP/twine/bin/pip" install 'twine>=6.1' pypi-attestations
          echo "$RUNNER_TEMP/twine/bin" >>"$GITHUB_PATH"
%end
%unless store
      - uses: actions/download-artifact@v7
        with:
          pattern: felloe-*
          path: ${{ runner.temp }}/parts
          merge-multiple: true
%end
      - name: Publish
%if secrets
        env:
          @secrets@
%end
        run: |
%if store
          felloe publish --store @store@ --run "$FELLOE_RUN"@attest@
%end
%unless store
          mkdir "$RUNNER_TEMP/store"
          for part in "$RUNNER_TEMP"/parts/*.tar; do tar -xf "$part" -C "$RUNNER_TEMP/store"; done
          felloe publish --store "$RUNNER_TEMP/store" --run "$FELLOE_RUN"@attest@
%end
%end
