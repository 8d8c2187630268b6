name: kcheck
description: Checks that the GPU code in a release will load on the GPUs that it is shipped for.

inputs:
  paths:
    description: The files and folders to check, one on each line. A line may be a pattern, such as `dist/*.whl`.
    default: dist
  gpus:
    description: The GPUs, such as `gfx90a,sm_90`. Without them, those of the config count.
    default: ""
  strict:
    description: Whether to fail unless all code was read and judged for a GPU.
    default: "true"
  sarif:
    description: A file to write SARIF to, for code scanning.
    default: ""
  wheel:
    description: The path or address of kcheck's wheel. Without it, kcheck is compiled, which needs Rust.
    default: ""

runs:
  using: composite
  steps:
    - name: Install kcheck
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: |
        python=python3 programs=bin
        [ "$RUNNER_OS" != Windows ] || python=python programs=Scripts
        "$python" -m venv "$RUNNER_TEMP/kcheck"
        "$RUNNER_TEMP/kcheck/$programs/pip" install --quiet "${WHEEL:-$GITHUB_ACTION_PATH}"
    - name: Check the GPU code
      shell: bash
      env:
        KCHECK_PATHS: ${{ inputs.paths }}
        KCHECK_GPUS: ${{ inputs.gpus }}
        KCHECK_STRICT: ${{ inputs.strict }}
        KCHECK_SARIF: ${{ inputs.sarif }}
      run: |
        programs=bin
        [ "$RUNNER_OS" != Windows ] || programs=Scripts
        # pwd gives a path without a drive's colon, which would split PATH.
        PATH="$(cd "$RUNNER_TEMP/kcheck/$programs" && pwd):$PATH" bash "$GITHUB_ACTION_PATH/scripts/github-gate"
