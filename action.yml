name: felloe
description: Builds, repairs, scans and tests a project's wheels. It leaves felloe on PATH.
inputs:
  source:
    description: The project's folder.
    default: .
  only:
    description: A glob on the ids of the builds that are wanted.
    default: "*"
  output-dir:
    description: Where the wheels go.
    default: wheelhouse
  cache-size:
    description: The largest cache of compiled objects to save.
    default: 2G
  build:
    description: With false, the action only installs felloe.
    default: "true"
runs:
  using: composite
  steps:
    # The program is compiled from the commit that `uses:` names, and that only once.
    - id: source
      shell: bash
      run: |
        [ "$RUNNER_OS" = Linux ] || { echo "error: this action runs on Linux" >&2; exit 1; }
        cd "$GITHUB_ACTION_PATH"
        hash=$(find CMake* cmake data scripts src -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "hash=${hash%% *}" >>"$GITHUB_OUTPUT"
    - id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/felloe
        key: felloe-program:${{ runner.arch }}:${{ steps.source.outputs.hash }}
    - if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: |
        FELLOE_BUILD_DIR="$RUNNER_TEMP/felloe-build" "$GITHUB_ACTION_PATH/scripts/build"
        mkdir -p "$RUNNER_TEMP/felloe"
        cp "$RUNNER_TEMP/felloe-build/release/felloe" "$RUNNER_TEMP/felloe"
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/felloe
        key: felloe-program:${{ runner.arch }}:${{ steps.source.outputs.hash }}
    - id: key
      shell: bash
      env:
        SELECTION: ${{ inputs.source }} ${{ inputs.only }}
      run: |
        echo "$RUNNER_TEMP/felloe" >>"$GITHUB_PATH"
        hash=$(sha256sum <<<"$SELECTION")
        echo "start=felloe-action:$RUNNER_ARCH:${hash:0:16}:" >>"$GITHUB_OUTPUT"
    - if: inputs.build == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/felloe-cache
        key: ${{ steps.key.outputs.start }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.key.outputs.start }}
    - id: build
      if: inputs.build == 'true'
      shell: bash
      env:
        FELLOE_CACHE_DIR: ${{ runner.temp }}/felloe-cache
        SOURCE: ${{ inputs.source }}
        ONLY: ${{ inputs.only }}
        OUTPUT: ${{ inputs.output-dir }}
      run: felloe build --only "$ONLY" -o "$OUTPUT" "$SOURCE"
    - if: always() && steps.build.outcome != 'skipped'
      shell: bash
      env:
        FELLOE_CACHE_DIR: ${{ runner.temp }}/felloe-cache
        SIZE: ${{ inputs.cache-size }}
      run: |
        rm -rf "$RUNNER_TEMP"/felloe-cache/{prefixes,downloads,work,runs}
        felloe cache prune --older-than 7d --max-size "$SIZE"
    - if: always() && steps.build.outcome != 'skipped'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/felloe-cache
        key: ${{ steps.key.outputs.start }}${{ github.run_id }}-${{ github.run_attempt }}
