#!/bin/sh
# Usage: need-conda.sh FOLDER SPEC...
# Installs conda-forge packages into a folder of their own, unless they are there already.
set -eu
folder=$1
shift

[ ! -e "$folder/installed" ] || exit 0

for tool in micromamba mamba conda; do
    if command -v $tool >/dev/null; then
        echo "Installing $* from conda-forge into $folder"
        # Not --quiet, under which micromamba fails without a word.
        if ! log=$($tool create --yes --prefix "$folder" --override-channels --channel conda-forge "$@" 2>&1); then
            printf '%s\n' "$log" "$tool could not install $*" >&2
            exit 1
        fi
        touch "$folder/installed"
        exit 0
    fi
done
echo "These come from conda-forge: $*. Please install micromamba, mamba or conda, then try again." >&2
exit 1
