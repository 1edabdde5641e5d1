# shellcheck shell=bash
# Provides what a new Debian or Ubuntu machine lacks; the Makefile installs the rest.
# As root or with sudo, packages are installed. With neither, they are unpacked in .tools/.

TOOLS=$PWD/.tools
NODE=v22.12.0
LIBRARIES=$TOOLS/usr/lib/$(uname -m)-linux-gnu
export PATH=$TOOLS/bin:$PATH:/usr/sbin:$TOOLS/usr/lib/chromium:$TOOLS/usr/bin

has() { command -v "$1" > /dev/null; }

if [ "$(id -u)" = 0 ]; then
  as_root=(env)
elif sudo -n true 2> /dev/null; then
  as_root=(sudo)
else
  as_root=()
  export LD_LIBRARY_PATH=$LIBRARIES:$LIBRARIES/pulseaudio:${LIBRARIES/\/usr\/lib/\/lib}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi

provide() {
  if [ ${#as_root[@]} != 0 ]; then
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
    return
  fi
  local apt=(apt-get -qq -o "Dir::State::Lists=$TOOLS/apt/lists" -o "Dir::Cache=$TOOLS/apt" -o Debug::NoLocking=1)
  mkdir -p "$TOOLS"/apt/{lists,archives}/partial
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "$@"
  find "$TOOLS/apt/archives" -name '*.deb' -exec dpkg-deb --extract {} "$TOOLS" \; -delete
}

download() {
  has curl || provide curl ca-certificates
  curl --fail --silent --show-error --location "$@"
}

has_browser() { has chromium-headless-shell || has chromium || has chromium-browser || has google-chrome; }
is_debian() { grep -qs '^ID=debian' /etc/os-release; }
python_suits() { "${PYTHON:-python3}" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; }
node_suits() {
  has npm && node -e 'const [a, b] = process.versions.node.split(".").map(Number);
    process.exit(a > 22 || (a == 22 && b >= 12) || (a == 20 && b >= 19) ? 0 : 1)'
}

wanted=()
has make || wanted+=(make)
has git || wanted+=(git)
has_browser || ! is_debian || wanted+=(chromium-headless-shell fonts-dejavu-core)
if [ ${#as_root[@]} != 0 ]; then
  python_suits || wanted+=(python3 python3-venv)
  # The tests that use these skip without them.
  has ip || wanted+=(iproute2)
  has dnsmasq || wanted+=(dnsmasq-base)
  has systemd-analyze || wanted+=(systemd)
fi
[ ${#wanted[@]} = 0 ] || provide "${wanted[@]}"
[ ! -d "$TOOLS/usr/lib/git-core" ] || export GIT_EXEC_PATH=$TOOLS/usr/lib/git-core

# The distributions' own are often too old.
if ! node_suits; then
  mkdir -p "$TOOLS"
  download "https://nodejs.org/dist/$NODE/node-$NODE-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/').tar.gz" \
    -o "$TOOLS/node.tar.gz"
  tar -xzf "$TOOLS/node.tar.gz" -C "$TOOLS" --strip-components=1
fi
if ! python_suits; then
  mkdir -p "$TOOLS/bin"
  download "https://github.com/astral-sh/uv/releases/latest/download/uv-$(uname -m)-unknown-linux-gnu.tar.gz" \
    -o "$TOOLS/uv.tar.gz"
  tar -xzf "$TOOLS/uv.tar.gz" -C "$TOOLS/bin" --strip-components=1
  UV_PYTHON_BIN_DIR=$TOOLS/bin uv python install --install-dir "$TOOLS/python" 3.11
  export PYTHON=$TOOLS/bin/python3.11
fi

# Ubuntu's Chromium is a snap, so there `make browser` takes Playwright's, which needs these.
if ! has_browser; then
  provide libnss3 libgbm1 libatk-bridge2.0-0 libcups2 libpango-1.0-0 libcairo2 libxcomposite1 libxdamage1 \
    libxfixes3 libxrandr2 libxkbcommon0 libasound2-dev fonts-dejavu-core
fi
if [ -d "$TOOLS/etc/fonts" ]; then
  echo "<fontconfig><dir>$TOOLS/usr/share/fonts</dir><cachedir>$TOOLS/fonts</cachedir></fontconfig>" > "$TOOLS/fonts.conf"
  export FONTCONFIG_FILE=$TOOLS/fonts.conf
fi
