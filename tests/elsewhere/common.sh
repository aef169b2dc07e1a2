# The set-up that the scripts here share. They need root on Debian 12, and keep all in $WORK.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WORK=${REGKIT_WORK:-/var/tmp/regkit-elsewhere}
BIN=$WORK/env/bin
PROBES="whoever or inherited or outlives"
unset PYTHONPATH
umask 022
mkdir -p "$WORK"

need() {
    dpkg -s "$@" >/dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq "$@"; }
}

# The kit as a user installs it, in a Python that every user can read; and a closed copy of the clone.
install_kit() {
    need python3-venv
    (cd "$ROOT" && git ls-files -co --exclude-standard | tar -cf - -T -) >"$WORK/new.$$.tar"
    if ! cmp -s "$WORK/new.$$.tar" "$WORK/installed.tar"; then
        rm -rf "$WORK/clone" && mkdir -m 700 "$WORK/clone"
        tar -xf "$WORK/new.$$.tar" -C "$WORK/clone"
        [ -d "$WORK/env" ] || /usr/bin/python3 -m venv "$WORK/env"
        "$BIN/pip" install -qq -c "$ROOT/constraints.txt" "$WORK/clone" hypothesis
    fi
    mv "$WORK/new.$$.tar" "$WORK/installed.tar"
    cd "$WORK/clone"
}

# The same probes, limits and corpus as `make test`; or else pytest's arguments, if there are any.
suite() {
    if [ $# -gt 0 ]; then "$BIN/pytest" -q "$@"; return; fi
    "$BIN/pytest" -q tests/test_confinement.py tests/test_limits.py tests/test_corpus.py \
        -k "$PROBES or test_limits or test_corpus"
}

# Podman with a store of its own, set to work even inside a container or a small virtual machine.
set_up_podman() {
    need podman runc mmdebstrap
    export CONTAINERS_CONF=$WORK/containers.$$.conf CONTAINERS_STORAGE_CONF=$WORK/storage.conf
    cat >"$CONTAINERS_STORAGE_CONF" <<END
[storage]
driver = "overlay"
graphroot = "$WORK/storage"
runroot = "$WORK/run"
END
    cat >"$CONTAINERS_CONF" <<END
[containers]
netns = "host"
env = ["PATH=/usr/sbin:/usr/bin", "SSL_CERT_FILE=/opt/ca-certificates.crt", "PIP_CERT=/opt/ca-certificates.crt"]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
${1:-}
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
END
}

# A small Debian, as a tar file, so that no image registry is needed.
debian() {
    local file=$WORK/$1.tar packages=$2
    [ -f "$file" ] || mmdebstrap --quiet --variant=apt --include="ca-certificates$packages" \
        --customize-hook='copy-in /etc/ssl/certs/ca-certificates.crt /opt' bookworm "$file"
}

# Podman's own seccomp profile less Landlock, as on a host that has none. Prints its path.
profile_without_landlock() {
    sed -E 's/"landlock_[a-z_]+"/"getpid"/' /usr/share/containers/seccomp.json >"$WORK/seccomp.json"
    echo "$WORK/seccomp.json"
}
