#!/bin/sh
# Usage: need-conda.sh FOLDER SPEC
# Installs a conda-forge package into a folder of its own, unless it is there already.
set -eu
folder=$1
spec=$2

[ ! -e "$folder/installed" ] || exit 0

for tool in micromamba mamba conda; do
    if command -v $tool >/dev/null; then
        echo "Installing $spec from conda-forge into $folder"
        $tool create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$spec"
        touch "$folder/installed"
        exit 0
    fi
done
echo "$spec comes from conda-forge. Please install micromamba, mamba or conda, then try again." >&2
exit 1
