"""Compiles the binary into the wheel, for the system that GOOS and GOARCH name, or else for this one."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so one wheel serves every Linux. Go itself needs macOS 12.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_2_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_2_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class GoBuild(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building descent-learn needs Go on the PATH; install Go, or install a wheel instead")
        system, processor = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], cwd=self.root, text=True).split()
        inside = "descent_learn/bin/" + ("descent.exe" if system == "windows" else "descent")

        self.scratch = tempfile.TemporaryDirectory()
        binary = Path(self.root, "python", inside) if version == "editable" else Path(self.scratch.name, inside)
        subprocess.run(["go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/descent"],
                       cwd=self.root, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
        if version != "editable":
            build_data["force_include"][str(binary)] = inside
        build_data["pure_python"] = False
        if platform := PLATFORM_TAGS.get(f"{system}/{processor}"):
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
