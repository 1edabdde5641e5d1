import shutil

# The shell is the same engine without the toolbars, which cost a second of processor time for each window.
# Chrome comes next, since the Chromium of GitHub's runners is a snapshot build, which plays no H.264.
NAMES = ("chromium-headless-shell", "google-chrome", "chromium", "chromium-browser")
# No name resolves, so neither the page nor the browser itself can reach past this machine.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


def launch(playwright):
    """The browser on PATH, or else Playwright's own."""
    return playwright.chromium.launch(
        executable_path=next(filter(None, map(shutil.which, NAMES)), None), args=OFFLINE
    )
