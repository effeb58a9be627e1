name: kubechurn
description: Builds kubechurn, puts it on the path, and runs it against your controller.

inputs:
  command:
    description: What follows `kubechurn` in a bash command. If it is empty, nothing is run.
    default: run --subject kubechurn.yaml
  kubernetes-version:
    description: The API server's version, such as "1.34". It must be in the index of envtest's archives, which lacks most patch releases.
    default: ""
  artifact:
    description: The name under which kubechurn-out is uploaded. If it is empty, nothing is.
    default: kubechurn-out

runs:
  using: composite
  steps:
    - id: setup
      shell: bash
      env:
        VERSION: ${{ inputs.kubernetes-version }}
      run: |
        home=$RUNNER_TEMP/kubechurn
        # The runner's conda would otherwise be chosen, and etcd built from source.
        source=${KUBECHURN_ASSETS_SOURCE:-release}
        version=${VERSION:-${KUBECHURN_KUBERNETES_VERSION:-}}
        printf '%s\n' "KUBECHURN_ASSETS_SOURCE=$source" "KUBECHURN_KUBERNETES_VERSION=$version" "KUBECHURN_CACHE_DIR=$home/cache" >>"$GITHUB_ENV"
        echo "$home/bin" >>"$GITHUB_PATH"
        cd "$GITHUB_ACTION_PATH"
        # As arguments, the paths are relative to this folder even where it lies within another repository.
        sum=$(find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 git hash-object --no-filters | git hash-object --stdin)
        printf '%s\n' "home=$home" "key=kubechurn-$RUNNER_OS-$RUNNER_ARCH-$source-$version-$sum" >>"$GITHUB_OUTPUT"
        # Pods need user namespaces, which Ubuntu restricts.
        if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && command -v sudo >/dev/null && [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        fi
    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.setup.outputs.home }}
        key: ${{ steps.setup.outputs.key }}
    - if: steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: |
        GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/kubechurn/bin/kubechurn" ./cmd/kubechurn
        kubechurn doctor
    # Saved now, so that a run that fails has filled the cache too.
    - if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.setup.outputs.home }}
        key: ${{ steps.setup.outputs.key }}
    - if: inputs.command != ''
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
      run: eval "kubechurn $COMMAND"
    - if: ${{ !cancelled() && inputs.command != '' && inputs.artifact != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: kubechurn-out
        overwrite: true
