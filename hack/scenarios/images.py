"""Writes a stand-in for an inference engine's image to standard output.

In both images `python3` is a script that waits, and ends with status 42 on SIGTERM.
  static  has no C library, no /bin/sh, no /etc and no /tmp
  glibc   has this machine's glibc and dash, and a PYTHONPATH of its own
"""

from __future__ import annotations

import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ENGINE = """
trap 'echo "engine got SIGTERM"; exit 42' TERM
echo "engine started"
sleep 86400 &
wait
"""


def archive(files: dict[str, bytes], links: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
        for name, target in links.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
    return packed.getvalue()


def program(name: str) -> Path:
    return Path(shutil.which(name) or sys.exit(f"{name} is not on PATH"))


def image(tag: str, architecture: str) -> bytes:
    files = {"/tools/busybox": program("busybox").read_bytes()}
    links = {f"/tools/{applet}": "busybox" for applet in ("sleep", "true", "env")}
    env = ["PATH=/tools:/bin"]
    if tag == "glibc":
        shell = "/bin/sh"
        files[shell] = program("dash").read_bytes()
        libraries = subprocess.check_output(["ldd", program("dash")], text=True)
        files.update({path: Path(path).read_bytes() for path in re.findall(r"/\S+", libraries)})
        # The first library that a JVM would look for on the engine's LD_LIBRARY_PATH.
        files["/opt/engine/lib/libjli.so"] = files["/opt/engine/lib/libm.so.6"] = b"no library"
        env.append("PYTHONPATH=/opt/engine/python")
    else:
        shell = "/tools/sh"
        links[shell] = "busybox"
    files["/tools/python3"] = f"#!{shell}{ENGINE}".encode()

    layer = archive(files, links)
    config = {
        "os": "linux",
        "architecture": architecture,
        "config": {"Env": env, "Cmd": ["sleep", "86400"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = {"Config": "config.json", "RepoTags": [f"engine:{tag}"], "Layers": ["layer.tar"]}
    parts = {
        "manifest.json": json.dumps([manifest]).encode(),
        "config.json": json.dumps(config).encode(),
        "layer.tar": layer,
    }
    return archive(parts, {})


if __name__ == "__main__":
    sys.stdout.buffer.write(image(*sys.argv[1:]))
