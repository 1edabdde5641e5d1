# shellcheck shell=bash
# Installs, with apt, what a new Debian or Ubuntu machine lacks. The Makefile installs the rest.

export PATH=$PATH:/usr/sbin

has() { command -v "$1" > /dev/null; }
has_browser() { has chromium-headless-shell || has chromium || has chromium-browser || has google-chrome; }
lacks() { echo "error: $1 is needed; see docs/install.md" >&2 && exit 1; }

# The distributions' own are often too old, so these two are not installed here.
"${PYTHON:-python3}" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' \
  || lacks "Python 3.11+, with its venv module,"
{ has npm && node -e 'const [a, b] = process.versions.node.split(".").map(Number);
  process.exit(a > 22 || (a == 22 && b >= 12) || (a == 20 && b >= 19) ? 0 : 1)'; } \
  || lacks "Node 20.19+ or 22.12+, with npm,"

wanted=()
has make || wanted+=(make)
has git || wanted+=(git)
# Ubuntu's Chromium is a snap, so there `make browser` takes Playwright's.
has_browser || ! grep -qs '^ID=debian' /etc/os-release || wanted+=(chromium-headless-shell fonts-dejavu-core)
# The tests that use these skip without them.
has ip || wanted+=(iproute2)
has dnsmasq || wanted+=(dnsmasq-base)
has systemd-analyze || wanted+=(systemd)

if [ ${#wanted[@]} != 0 ]; then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo -n "${as_root[@]}")
  { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${wanted[@]}"; } \
    || echo "warning: could not install ${wanted[*]}; going on without" >&2
fi
