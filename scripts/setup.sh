# Sourced by ./play and ./test, which set $root. `prepare EXTRAS` makes a working environment in
# $venv. It takes minutes the first time, and no time after that until pyproject.toml changes.

venv=${GREYLIGHT_VENV:-$root/.venv}
bin=$venv/bin

say() { echo "greylight: $*" >&2; }

find_python() {
    for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11 python; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    say "Python 3.11 or newer is needed. Install it, or set PYTHON to its path."
    exit 1
}

# Install Debian or Ubuntu packages where that is allowed. Fails where it is not.
apt_install() {
    command -v apt-get >/dev/null || return 1
    as_root=
    if [ "$(id -u)" != 0 ]; then
        as_root=sudo
        [ -t 0 ] || as_root="sudo -n"  # nobody is there to type a password
        $as_root true 2>/dev/null || return 1
    fi
    say "installing $* with apt"
    $as_root apt-get update -qq >&2 || true  # one dead source need not stop the rest
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep -q "$1"; }

has_driver() {
    for folder in /usr/share /usr/local/share /etc; do
        ls "$folder"/vulkan/icd.d/*.json >/dev/null 2>&1 && has_library libvulkan.so.1 && return
        ls "$folder"/glvnd/egl_vendor.d/*.json >/dev/null 2>&1 && has_library libEGL.so.1 && return
    done
    return 1
}

ensure_driver() {
    [ "$(uname)" != Linux ] || has_driver || apt_install mesa-vulkan-drivers libvulkan1 ||
        say "no Vulkan or EGL driver was found, so Greylight will draw on the CPU." \
            "For an Intel or AMD GPU, or a processor without AVX2, install Mesa's drivers:" \
            "mesa-vulkan-drivers (Debian, Ubuntu, Fedora) or vulkan-intel, -radeon or -swrast (Arch)."
}

make_venv() {
    find_python
    "$python" -m venv "$venv" >/dev/null && return
    # Debian ships the venv module apart from Python.
    apt_install python3-venv && "$python" -m venv "$venv" && return
    say "cannot create $venv. On Debian or Ubuntu, install python3-venv."
    exit 1
}

prepare() {
    ensure_driver
    stamp=$venv/installed-${1:-base}
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [ -x "$bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    say "installing into $venv (once; this takes a few minutes)"
    "$bin/python" -m pip --version >/dev/null 2>&1 || make_venv
    "$bin/python" -m pip install --quiet --editable "$root${1:+[$1]}" >&2
    echo "$wanted" | tee "$venv/installed-base" >"$stamp"
}
