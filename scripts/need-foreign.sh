#!/bin/sh
# Usage: need-foreign.sh ARCHITECTURE FOLDER PACKAGE...
# Unpacks another architecture's Debian packages into a folder. apt keeps its lists in a folder of
# its own meanwhile, so the system's architectures and packages stay as they are.
set -eu

architecture=$1
folder=$2
shift 2

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$folder" "$state/lists/partial"
touch "$state/status"
chmod a+rx "$state"

private_apt() {
    (cd "$state" && apt-get -qq -o APT::Architecture="$architecture" \
        -o APT::Architectures="$architecture" -o Dir::State="$state" \
        -o Dir::State::status="$state/status" -o Dir::Cache="$state" "$@")
}

# One unreachable source fails the update, though the others may have all that is needed.
private_apt update || true
private_apt download "$@"
for package in "$state"/*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
