# shellcheck shell=bash
# Installs the tools that build and try the packages, under target. The caller sets `root`.
tools="${CARGO_TARGET_DIR:-${root:?}/target}/package-tools"
node_tools="$tools/node_modules/.bin"
python_tools="$tools/venv/bin"
[ "${OS:-}" != Windows_NT ] || python_tools="$tools/venv/Scripts"

install_python_tools() {
    [ -d "$python_tools" ] || python3 -m venv "$tools/venv"
    "$python_tools/python" -m pip install --quiet --no-compile "$@" >&2
}

install_node_tools() {
    mkdir -p "$node_tools"
    npm install --prefix "$tools" --loglevel error --no-audit --no-fund --save-exact "$@" >&2
}
