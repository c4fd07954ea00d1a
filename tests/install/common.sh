# shellcheck shell=bash
# What the jobs in this folder share.
set -eu -o pipefail -o errtrace
: "${logs:=/var/log}"
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; tail -n 30 "$logs"/*.log' ERR

step() {
    echo "-- $*"
}

eventually() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        [ $SECONDS -lt $deadline ] || return 1
        sleep 0.1
    done
}
