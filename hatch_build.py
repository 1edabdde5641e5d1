"""Builds the console into the package, so that a wheel needs neither Node nor the internet."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

STATIC = "src/hotfire/web/static"


class ConsoleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if version == "editable" and (root / STATIC / "index.html").exists():
            return
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("building the console needs Node 20.19+ or 22.12+, and npm is not on PATH")
        # Vite is a development dependency, which npm leaves out where NODE_ENV is production.
        for arguments in (["ci", "--include=dev"], ["run", "build"]):
            subprocess.run([npm, *arguments], cwd=root / "console", check=True)
        build_data["artifacts"].append(f"/{STATIC}")  # git ignores it, and so would the wheel
