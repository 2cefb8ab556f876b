#!/usr/bin/env python
"""runc, with one trait of NVIDIA's runtime: NVIDIA_MOFED=enabled opens every NIC to a container."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

NICS = "dev/infiniband"


def add_nics(config_file: Path) -> None:
    config = json.loads(config_file.read_text())
    if "NVIDIA_MOFED=enabled" in config["process"]["env"]:
        source = f"{os.environ['E2E_DIR']}/machine/{NICS}"
        mount = {"destination": f"/host/{NICS}", "source": source, "options": ["rbind", "ro"]}
        config["mounts"].append(mount)
        config_file.write_text(json.dumps(config))


if __name__ == "__main__":
    if "create" in sys.argv:
        add_nics(Path(sys.argv[sys.argv.index("--bundle") + 1], "config.json"))
    os.execvp("runc", ["runc", *sys.argv[1:]])
