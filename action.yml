name: sitetrail link check
description: Check the links, assets and anchors of a built or live site, and annotate each broken one.
branding:
  icon: link
  color: green

inputs:
  url:
    description: The address at which the site is served, with its base path. May be left to the config file.
    default: ""
  from:
    description: The build folder, or a preview server's address. Without it, the live site is checked.
    default: ""
  config:
    description: A TOML file of settings. The other inputs win over it.
    default: ""
  baseline:
    description: An earlier broken.csv. Only the links that it lacks fail the step.
    default: ""
  external:
    description: With false, links to other sites are left unchecked.
    default: "true"
  cache-hours:
    description: Trust another site's good answer for so many hours. The answers are kept in the Actions cache.
    default: ""
  args:
    description: More options, quoted as in a shell, such as --ignore-url linkedin.com
    default: ""

outputs:
  project:
    description: The project folder, which has broken.csv and junit.xml.
    value: ${{ steps.prepare.outputs.project }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false # the job's own Python stays as it is

    # The folder is named after the settings, so that two checks in one job do not share it, and so that a cached one
    # brings no setting back that has been removed since.
    - id: prepare
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
        SETTINGS: ${{ toJSON(inputs) }} ${{ inputs.config && hashFiles(inputs.config) }}
      run: |
        venv="$RUNNER_TEMP/sitetrail-venv"
        [ -d "$venv" ] || "$BASE_PYTHON" -I -m venv "$venv"
        if [ "$RUNNER_OS" = Windows ]; then python="$venv/Scripts/python"; else python="$venv/bin/python"; fi
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        name="sitetrail-$(printf %s "$SETTINGS" | cksum | cut -d ' ' -f 1)"
        {
          echo "python=$python"
          echo "name=$name"
          echo "project=$RUNNER_TEMP/$name"
        } >> "$GITHUB_OUTPUT"

    - if: inputs.cache-hours != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.project }}
        key: ${{ steps.prepare.outputs.name }}-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.name }}-${{ runner.os }}-

    # The inputs arrive as variables, so that no shell reads them as code.
    - id: check
      shell: bash
      env:
        PYTHON: ${{ steps.prepare.outputs.python }}
        PROJECT: ${{ steps.prepare.outputs.project }}
        URL: ${{ inputs.url }}
        FROM: ${{ inputs.from }}
        CONFIG: ${{ inputs.config }}
        BASELINE: ${{ inputs.baseline }}
        EXTERNAL: ${{ inputs.external }}
        CACHE_HOURS: ${{ inputs.cache-hours }}
        ARGS: ${{ inputs.args }}
      run: |
        options=(--check --no-text --project "$PROJECT")
        if [ -n "$URL" ]; then options=("$URL" "${options[@]}"); fi
        if [ -n "$FROM" ]; then options+=(--from "$FROM"); fi
        if [ -n "$CONFIG" ]; then options+=(--config "$CONFIG"); fi
        if [ -n "$BASELINE" ]; then options+=(--baseline "$BASELINE"); fi
        if [ -n "$CACHE_HOURS" ]; then options+=(--cache-hours "$CACHE_HOURS"); fi
        case "$EXTERNAL" in
          true) ;;
          false) options+=(--no-external) ;;
          *) echo "::error::external must be true or false"; exit 2 ;;
        esac
        split='import os, shlex; print(*shlex.split(os.environ["ARGS"]), "", sep="\0", end="")'
        "$PYTHON" -I -X utf8 -c "$split" > "$RUNNER_TEMP/sitetrail-args"
        while IFS= read -r -d '' word; do options+=("$word"); done < "$RUNNER_TEMP/sitetrail-args"

        code=0
        "$PYTHON" -I -X utf8 -m sitetrail "${options[@]}" || code=$?
        # 0, 1 and 4 mean that the check has come to its end.
        case "$code" in 0 | 1 | 4)
          "$PYTHON" -I -X utf8 -m sitetrail export "$PROJECT" --format junit --output "$PROJECT/junit.xml"
          echo "finished=true" >> "$GITHUB_OUTPUT" ;;
        esac
        exit "$code"

    # Also after broken links, which is when the check is soonest run again.
    - if: ${{ !cancelled() && inputs.cache-hours != '' && steps.check.outputs.finished == 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.project }}
        key: ${{ steps.prepare.outputs.name }}-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
