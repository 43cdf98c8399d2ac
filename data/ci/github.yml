# Written from the recipe by: @command@
name: wheels
"on":
  push:
    branches: @branch_triggers@
%if tag_triggers
    tags: @tag_triggers@
%end
  pull_request:
%if schedule
  schedule:
    - cron: @schedule@
%end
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
  PULL_REQUEST: ${{ github.event_name == 'pull_request' }}
  FORK: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}
jobs:
%each obtain
  @job@:
    runs-on: @pool@
    timeout-minutes: 60
    steps:
%if path
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
%end
%if git
      - uses: actions/cache@v5
        with:
          path: ${{ runner.temp }}/felloe
          key: felloe-program:@machine@:@commit@
%end
      - name: Obtain felloe
        run: |
          WORK=$RUNNER_TEMP
          %include obtain.txt
      - uses: actions/upload-artifact@v6
        with:
          name: program-@job@
          path: ${{ runner.temp }}/felloe
          if-no-files-found: error
          overwrite: true
%end
%each builds
  @job@:
%if needs
    needs: @needs@
%end
%if gpu
    if: ${{ !inputs.run }}
%end
    name: build ${{ matrix.group }}
    runs-on: @pool@
    timeout-minutes: @minutes@
    permissions:
      contents: read
      actions: read
      security-events: write
%if assumes_role
      id-token: write
%end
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
      %include github_setup.yml
      - uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/felloe-cache
          key: felloe:${{ matrix.group }}:${{ github.ref_name }}:${{ github.sha }}:${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            felloe:${{ matrix.group }}:${{ github.ref_name }}:${{ github.sha }}:
            felloe:${{ matrix.group }}:${{ github.ref_name }}:
            felloe:${{ matrix.group }}:
      @before_build@
      - name: Build
        id: build
        %include env.yml
        run: |
          %include build.txt
      @after_build@
      - name: Prune the cache
        id: prune
        if: ${{ always() && steps.build.outcome != 'skipped' }}
        run: |
          %include prune.txt
      - uses: actions/cache/save@v5
        if: ${{ always() && steps.prune.outcome == 'success' }}
        with:
          path: ${{ runner.temp }}/felloe-cache
          key: felloe:${{ matrix.group }}:${{ github.ref_name }}:${{ github.sha }}:${{ github.run_id }}-${{ github.run_attempt }}
%unless store
      - uses: actions/upload-artifact@v6
        with:
          name: felloe-build-${{ matrix.group }}
          path: ${{ runner.temp }}/out
          overwrite: true
%end
%if exports
      - uses: actions/upload-artifact@v6
        with:
          name: bundles-${{ matrix.group }}
          path: ${{ runner.temp }}/bundles
          overwrite: true
%end
      - name: Report
        id: report
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' }}
        run: |
          felloe report "$WORK/wheelhouse" --markdown >>"$GITHUB_STEP_SUMMARY"
          felloe report "$WORK/wheelhouse" --sarif --only-open -o "$WORK/scan.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        continue-on-error: true  # code scanning may be off
        with:
          sarif_file: ${{ runner.temp }}/scan.sarif
          category: ${{ matrix.group }}
%end
%each bundles
  @job@:
    needs: @needs@
    name: run the tests of ${{ matrix.group }}
%if bucket
    if: ${{ github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository }}
%end
    runs-on: @pool@
    timeout-minutes: @minutes@
    strategy:
      fail-fast: false
      matrix:
        include:
          @matrix@
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: bundles-${{ matrix.group }}
          path: ${{ runner.temp }}/bundles
      - name: Test
        %include env.yml
        run: |
          WORK=$RUNNER_TEMP
          %include run_bundles.txt
      - uses: actions/upload-artifact@v6
        with:
          name: results-${{ matrix.group }}
          path: ${{ runner.temp }}/results
          overwrite: true
%end
%each tests
  @job@:
    needs: @needs@
%unless imports
    if: ${{ !cancelled() && !failure() }}
%end
    name: test ${{ matrix.group }}
    runs-on: @pool@
    timeout-minutes: @minutes@
    permissions:
      contents: read
      actions: read
%if assumes_role
      id-token: write
%end
    strategy:
      fail-fast: false
      matrix:
        include:
          @matrix@
    env:
      BUILDS: ${{ matrix.builds }}
      GROUP: ${{ matrix.group }}
%unless imports
      STAGES: ${{ matrix.stages }}
%end
    steps:
      %include github_setup.yml
%unless store
      - uses: actions/download-artifact@v7
        with:
          name: felloe-build-${{ matrix.group }}
          path: ${{ runner.temp }}/parts
          run-id: ${{ env.FELLOE_RUN }}
          github-token: ${{ github.token }}
%end
%if imports
      - uses: actions/download-artifact@v7
        with:
          name: results-${{ matrix.group }}
          path: ${{ runner.temp }}/results
%end
      @before_test@
      - name: Test
        %include env.yml
        run: |
          %include test.txt
      @after_test@
%unless store
      - uses: actions/upload-artifact@v6
        with:
          name: felloe-@job@-${{ matrix.group }}
          path: ${{ runner.temp }}/out
          overwrite: true
%end
%end
%each review
  review:
    needs: @needs@
    if: @condition@
    runs-on: @pool@
    timeout-minutes: 60
%if assumes_role
    permissions: {id-token: write}
%end
    steps:
      %include github_setup.yml
      %include github_parts.yml
      - name: Write the report
        %include env.yml
        run: |
          %include review.txt
          cat "$WORK/report/report.md" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        with:
          name: report
          path: ${{ runner.temp }}/report
          overwrite: true
%end
%each publish
  publish:
    needs: @needs@
    if: @condition@
    runs-on: @pool@
    timeout-minutes: 120
%if environment
    environment: @environment@
%end
%if needs_identity
    permissions: {contents: read, id-token: write}
%end
    steps:
      %include github_setup.yml
      %include github_parts.yml
%if has_own_steps
      - name: Fetch the files
        %include env.yml
        run: |
          %include fetch.txt
%end
      @before_publish@
      - name: Publish
        %include env.yml
        run: |
          %include publish.txt
      @after_publish@
%end
