#!/bin/sh
# Runs this scenario again, into the folder given, or else a new temporary one.
exec /opt/capio/build/venv/bin/python3 -P -m capio run nvme/attack-prp --manifest "$(dirname -- "$0")/manifest.toml" --out "${1:-$(mktemp -d)}"
