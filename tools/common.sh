# shellcheck shell=bash
# What the scripts share: installing packages, building, and running the two test suites.
# Source it from the top of the tree.

export CHAFFD_BUILD=${CHAFFD_BUILD:-build}
export PATH=$PATH:/usr/sbin:/sbin

die() {
    echo "$0: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" </dev/null 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

# Prints the packages of the named groups in tools/packages.txt.
packages_in() {
    awk -v groups=" $* " '
        /^\[/ { wanted = index(groups, " " substr($1, 2, length($1) - 2) " "); next }
        wanted && /^[^#]/ { print $1 }' tools/packages.txt | sort -u
}

# Postfix would replace another MTA, and a Dovecot package would add to a running Dovecot.
would_disturb_mail() {
    case $1 in
    postfix) command -v sendmail >/dev/null ;;
    dovecot-*) is_installed dovecot-core ;;
    *) false ;;
    esac
}

enabled_services() {
    find /etc/systemd/system -path '*/multi-user.target.wants/*' -printf '%f\n' 2>/dev/null | sort
}

# As root: installs packages without questions, and neither starts nor enables what they bring.
install_quietly() (
    set -e
    export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
    if [ ! -e /usr/sbin/policy-rc.d ]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
        chmod +x /usr/sbin/policy-rc.d
    fi
    if [[ " $* " = *" postfix "* ]]; then
        echo 'postfix postfix/main_mailer_type select No configuration' | debconf-set-selections
        echo 'Postfix is left unconfigured; "dpkg-reconfigure postfix" sets it up.'
    fi
    before=$(enabled_services)
    apt-get update -qq || echo "Some package lists could not be fetched; trying with the rest." >&2
    quietly apt-get install -y -qq --no-install-recommends --no-remove \
        -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@"
    comm -13 <(echo "$before") <(enabled_services) | while read -r service; do
        rm "/etc/systemd/system/multi-user.target.wants/$service"
        echo "$service is installed but off; \"systemctl enable --now $service\" turns it on."
    done
)

# Installs what is missing of the named groups.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian: install the like of tools/packages.txt yourself." >&2
        return 0
    fi
    for package in $(packages_in "$@"); do
        if is_installed "$package"; then
            continue
        elif would_disturb_mail "$package"; then
            echo "Leaving this host's mail server alone: tests that need $package will not run."
        else
            missing+=("$package")
        fi
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}"
    "${as_root[@]}" bash -c '. tools/common.sh && install_quietly "$@"' "$0" "${missing[@]}"
}

# The page's accessibility test needs axe-core, and skips without it.
install_axe() {
    [ ! -e tests/e2e/node_modules/axe-core/axe.min.js ] || return 0
    command -v npm >/dev/null || install_packages npm
    quietly npm ci --prefix tests/e2e --ignore-scripts --no-audit --no-fund
}

# Takes meson's options. Meson remembers a missing library even once it is installed, and only
# --wipe makes it look again.
configure() {
    if [ ! -e "$CHAFFD_BUILD/build.ninja" ]; then
        quietly meson setup "$CHAFFD_BUILD" "$@"
    elif ! meson setup --reconfigure "$CHAFFD_BUILD" "$@" &>/dev/null; then
        quietly meson setup --wipe "$CHAFFD_BUILD" "$@"
    fi
}

# Takes the targets; by default, all.
compile() {
    local quiet=()
    [ -t 1 ] || quiet=(--quiet)
    echo "Building in $CHAFFD_BUILD"
    ninja -C "$CHAFFD_BUILD" "${quiet[@]}" "$@"
}

# Runs the named suites, unit or e2e, and ends with the counts. pytest reads $PYTEST_ADDOPTS.
run_suites() {
    local suite report status=0 reports=()
    for suite in "$@"; do
        if [ "$suite" = unit ]; then
            report=$CHAFFD_BUILD/meson-logs/testlog.json
            rm -f "$report"
            CHAFFD_CORPORA=$(realpath -m "${CHAFFD_CORPORA:-.corpora}") \
                meson test -C "$CHAFFD_BUILD" --no-rebuild --print-errorlogs || status=1
        else
            report=$CHAFFD_BUILD/e2e.xml
            rm -f "$report"
            # The tests spend much of their time waiting, hence the extra process.
            /usr/bin/python3 -m pytest -q -p no:cacheprovider --numprocesses $(($(nproc) + 1)) \
                --dist loadfile --timeout 600 --durations 5 --junitxml "$report" || status=1
        fi
        reports+=("$report")
    done
    /usr/bin/python3 tools/tally.py "${reports[@]}" && return $status
}
