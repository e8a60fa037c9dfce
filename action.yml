name: tooltrust check
description: Fail the job on wording in an MCP server's tool descriptions that steers a model, or on a change that misroutes queries.
branding:
  icon: check-circle
  color: orange

inputs:
  targets:
    description: Files, client configs, folders of skills or URLs, one a line.
    default: ""
  command:
    description: The command of a stdio server. Quotes group words; no shell runs it.
    default: ""
  fail-on:
    description: The least severity that fails the job (error, warning or never). Default, error. For eval, never reports a regression without failing.
    default: ""
  baseline:
    description: A baseline file.
    default: ""
  queries:
    description: A file of labelled queries. With it, the action runs `tooltrust eval` and not `check`.
    default: ""
  before:
    description: For eval, the earlier catalogue (git:REF, git:REF:PATH, a file or a baseline). A committed file is read from the base branch. Default, the baseline.
    default: ""
  args:
    description: Any other flags of the command. Quotes group words; no shell reads them.
    default: ""
  out:
    description: The folder for report.html, results.json, results.sarif, junit.xml and summary.md. By default a second step of the job takes tooltrust-report-2, and so on.
    default: tooltrust-report

outputs:
  sarif:
    description: The path of the SARIF file, or nothing if the check did not get that far.
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    # Leaves PATH alone, so that `command` runs with the job's own Python.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: plan
      name: Choose what to install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        QUERIES: ${{ inputs.queries }}
        BEFORE: ${{ inputs.before }}
        ARGS: ${{ inputs.args }}
      run: |
        bash "$GITHUB_ACTION_PATH/action/python.sh" "$PYTHON" -I -X utf8 \
          "$GITHUB_ACTION_PATH/action/install.py" plan "$RUNNER_TEMP/tooltrust" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.path }}
        key: ${{ steps.plan.outputs.key }}

    - id: install
      name: Install tooltrust
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        QUERIES: ${{ inputs.queries }}
        BEFORE: ${{ inputs.before }}
        ARGS: ${{ inputs.args }}
      run: |
        bash "$GITHUB_ACTION_PATH/action/python.sh" "$PYTHON" -I -X utf8 \
          "$GITHUB_ACTION_PATH/action/install.py" install "$RUNNER_TEMP/tooltrust"

    # Saved before the check, which may fail the job, and before any server's code runs.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.path }}
        key: ${{ steps.plan.outputs.key }}

    - id: check
      name: Check the tools
      shell: bash
      # Inputs can come from a pull request, so they reach the script as data only.
      env:
        TOOLTRUST_PYTHON: ${{ steps.plan.outputs.python }}
        TARGETS: ${{ inputs.targets }}
        COMMAND: ${{ inputs.command }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
        QUERIES: ${{ inputs.queries }}
        BEFORE: ${{ inputs.before }}
        ARGS: ${{ inputs.args }}
        OUT: ${{ inputs.out }}
      run: |
        bash "$GITHUB_ACTION_PATH/action/python.sh" "$TOOLTRUST_PYTHON" -I -X utf8 \
          "$GITHUB_ACTION_PATH/action/run.py"
