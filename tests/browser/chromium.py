import shutil

# The shell is the same engine without the toolbars, which cost a second of processor time for each window.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# No name resolves, so neither the page nor the browser itself can reach past this machine.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


def launch(playwright):
    """The browser on PATH, or else Playwright's own."""
    return playwright.chromium.launch(
        executable_path=next(filter(None, map(shutil.which, NAMES)), None), args=OFFLINE
    )
