#!/usr/bin/env bash
# test.sh BUILD [CTEST OPTION...]: runs CTest with a control plane that the integration tests share.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/..")
build=$(readlink -f "$1")
shift

export GOGC=300 # the servers and kubectl are in Go, and may spend memory to collect garbage less often
export TRIMTAB_CONTROL_PLANE=$build/control-plane
trap '"$root/deploy/local/control-plane.sh" down "$TRIMTAB_CONTROL_PLANE"' EXIT
OWNER_PID=$$ "$root/deploy/local/control-plane.sh" up "$TRIMTAB_CONTROL_PLANE"
# The tests mostly wait, so more run at once than there are cores.
ctest --test-dir "$build" --parallel "${TEST_JOBS:-$(($(nproc) * 3))}" --output-on-failure --no-tests=error "$@" && exit
# The end of a long log should say what has failed.
grep --no-group-separator -A 4 ': FAILED:$' "$build/Testing/Temporary/LastTest.log" | cut -c 1-300 | head -n 60 >&2
exit 1
