# shellcheck shell=bash
# Set-up that scripts/demo, scripts/test and .ci/run share. Each function installs only what is missing, and says so first.

has() {
    command -v "$1" >/dev/null
}

fail() {
    echo "$*" >&2
    exit 1
}

# install_packages WHY PACKAGE...
install_packages() {
    local why=$1 as_root=(env DEBIAN_FRONTEND=noninteractive)
    shift
    has apt-get || fail "$why, and there is no apt-get here. Install your system's equivalent of: $*"
    if [ "$(id -u)" != 0 ]; then
        has sudo || fail "$why, and there is no sudo here. As root, run: apt-get install $*"
        as_root=(sudo "${as_root[@]}")
    fi
    echo "$why. Installing with apt-get: $*" >&2
    if [ -z "${apt_is_updated:-}" ]; then
        # One broken source fails the update, though the others may well have the packages.
        "${as_root[@]}" apt-get update -qq >&2 || true
        apt_is_updated=1
    fi
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >&2 || fail "apt-get could not install: $*"
}

# Rust links with the C compiler, and SQLite is built from source.
need_toolchain() {
    has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    has cargo || fail "There is no cargo on PATH. Install Rust from https://rustup.rs, then run this again."
    # On Windows, Rust finds Visual Studio's compiler by itself.
    has cc || [ "${OS:-}" = Windows_NT ] || install_packages "There is no C compiler" gcc libc6-dev
}

# Looks where surefoot looks: see crates/surefoot-browser/src/launch/places.rs.
need_browser() {
    local name
    [ -z "${SUREFOOT_EXECUTABLE_PATH:-}" ] || return 0
    for name in google-chrome google-chrome-stable chromium chromium-browser microsoft-edge; do
        if PATH=$PATH:/usr/bin:/usr/local/bin:/snap/bin has "$name"; then return 0; fi
    done
    for name in "Google Chrome" Chromium "Microsoft Edge"; do
        if [ -d "/Applications/$name.app" ] || [ -d "$HOME/Applications/$name.app" ]; then return 0; fi
    done
    # Windows comes with Edge.
    [ "${OS:-}" != Windows_NT ] || return 0
    # chromium-sandbox lets the sandbox start where user namespaces are off.
    install_packages "No Chrome, Chromium or Edge was found" chromium chromium-sandbox fonts-liberation
}

# The tests use the standard library's docs as a large real site. rustup's minimal profile leaves them out.
need_rust_docs() {
    [ ! -d "$(rustc --print sysroot)/share/doc/rust/html/std" ] || return 0
    echo "The toolchain has no docs. Installing with rustup: rust-docs" >&2
    rustup component add rust-docs || echo "Without them, the tests that read them will fail." >&2
}

# The keychain's tests start a private D-Bus session with a keyring in it.
need_keyring() {
    [ "$(uname)" = Linux ] || return 0
    if has dbus-daemon && has gnome-keyring-daemon && has secret-tool; then return 0; fi
    install_packages "There is no keyring to test against" dbus gnome-keyring libsecret-tools
}

need_node_modules() {
    has node || install_packages "There is no Node" nodejs
    has npm || install_packages "There is no npm" npm
    if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
        echo "Installing the development packages in node_modules" >&2
        npm ci --ignore-scripts --no-audit --no-fund >&2
        cp package-lock.json node_modules/.installed-lock.json
    fi
}
