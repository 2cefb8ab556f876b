"""Checks Rankwire's output against the programs that read it. Started by hack/check-libraries."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

RANKWIRE = str(Path(__file__).resolve().parents[1] / "rankwire")
DGX_NICS = [f"mlx5_{number}:1" for number in (0, 3, 4, 5, 6, 9, 10, 11)]
TUNING = "allreduce:0-4k:@knomial#allreduce:4k-inf:host:[2-inf]:inf"

TORCH = {
    "torch/__init__.py": "from . import accelerator, cuda",
    "torch/cuda.py": "def set_device(device): return 'selected'",
    "torch/accelerator.py": "def set_device_index(device, /): return 'selected'",
}
SHOW = "import os; print(os.environ['UCX_NET_DEVICES'])"


def run(command: list[str], env: dict[str, str] | None = None, stdin: str = "") -> str:
    full_env = None if env is None else {"PATH": os.environ["PATH"], **env}
    done = subprocess.run(
        command, env=full_env, input=stdin, capture_output=True, text=True, check=False
    )
    if done.returncode != 0 or (env is not None and done.stderr):
        sys.exit(f"FAIL {' '.join(command)}\n{done.stdout}{done.stderr}")
    return done.stdout


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        sys.exit(f"FAIL {what}\n  expected {expected}\n  got      {actual}")
    print(f"ok   {what}")


def resource(**spec: object) -> str:
    defaults = {
        "targetRef": {"name": "engine"},
        "engine": "vLLM",
        "tensorParallelSize": 8,
        "topology": {"preset": "dgx-h100"},
    }
    return json.dumps(
        {
            "apiVersion": "rankwire.dev/v1alpha1",
            "kind": "InferenceTopology",
            "metadata": {"name": "engine"},
            "spec": {**defaults, **spec},
        }
    )


def configuration(program: str, env: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """The program's effective settings, and its complaints about them."""
    done = subprocess.run(
        [program, "-ca"],
        env={"PATH": os.environ["PATH"], **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
        text=True,
    )
    complaints = [
        line
        for line in done.stdout.splitlines()
        if re.search(r" (WARN|ERROR) ", line) and not re.search(r"tl \w+ is not available", line)
    ]
    return dict(re.findall(r"^(UC[CX]_\w+)=(.*)$", done.stdout, re.MULTILINE)), complaints


def check_libraries(name: str, transports: str, devices: str, **spec: object) -> None:
    fabric = {"gidIndex": 3, "trafficClass": 106, "tcpInterface": "eth0"}
    planned = run(
        [RANKWIRE, "plan", "-f", "-", "-o", "json"], stdin=resource(fabric=fabric, **spec)
    )
    env = json.loads(planned)["env"]
    expected = {
        "ucc_info": {"UCC_CLS": "basic", "UCC_CL_BASIC_TLS": transports, "UCC_TL_UCP_TUNE": TUNING},
        "ucx_info": {
            "UCX_NET_DEVICES": f"{devices},eth0",
            "UCX_IB_GID_INDEX": "3",
            "UCX_RC_VERBS_TRAFFIC_CLASS": "106",
        },
    }
    with tempfile.TemporaryDirectory() as home:
        # UCC's stock file has this line, which beats UCC_TLS.
        write(Path(home), {"ucc.conf": "UCC_CL_BASIC_TLS=^sharp,nccl\n"})
        for program, values in expected.items():
            effective, complaints = configuration(program, {**env, "HOME": home})
            expect(f"{name}: {program} has no complaint", complaints, [])
            shown = {variable: effective.get(variable) for variable in values}
            expect(f"{name}: {program} shows our values", shown, values)


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def rendered_template(own_env: dict[str, str]) -> Any:
    labels = {"app": "engine"}
    container = {
        "name": "vllm",
        "image": "vllm",
        "command": ["vllm", "serve", "model", "-tp", "8"],
        "env": [{"name": name, "value": value} for name, value in own_env.items()],
        "resources": {"limits": {"nvidia.com/gpu": 8, "rdma/ib": 1}},
    }
    workload = {
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": {"name": "engine"},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    }
    manifests = f"{resource(perRankEnv='PythonHook')}\n---\n{json.dumps(workload)}\n"
    last = run([RANKWIRE, "render", "-f", "-"], stdin=manifests).split("\n---\n")[-1]
    # kubectl reads the YAML, which Python cannot.
    to_json = f"kubectl --kubeconfig {os.devnull} patch --local -f - --type merge -p {{}} -o json"
    return json.loads(run(to_json.split(), stdin=last))["spec"]["template"]


def start_container(root: Path, own_env: dict[str, str]) -> dict[str, str]:
    """Lays the rendered pod's hook out under root as a kubelet does, and returns its variables."""
    template = rendered_template(own_env)
    (container,) = template["spec"]["containers"]
    (mount,) = container["volumeMounts"]
    (item,) = template["spec"]["volumes"][0]["downwardAPI"]["items"]
    annotation = item["fieldRef"]["fieldPath"].split("'")[1]
    folder = root / mount["mountPath"].lstrip("/")
    write(folder, {f"..now/{item['path']}": template["metadata"]["annotations"][annotation]})
    (folder / "..data").symlink_to("..now")
    (folder / item["path"]).symlink_to(f"..data/{item['path']}")

    env = {variable["name"]: variable["value"] for variable in container["env"]}
    write(root / "site-packages", TORCH)
    entries = [*env["PYTHONPATH"].split(":"), "/site-packages"]
    return {**env, "PYTHONPATH": ":".join(f"{root}{entry}" for entry in entries)}


def python(code: str, env: dict[str, str]) -> str:
    return run([sys.executable, "-c", code], env).strip()


def check_hook(name: str, root: Path, own_env: dict[str, str], own_site: str) -> None:
    env = start_container(root, own_env)
    write(root, {f"{own_site}/sitecustomize.py": "OWNER = 'image'"})
    workers = {
        "set_device": "import torch; assert torch.cuda.set_device({}) == 'selected'",
        "set_device_index": "from torch.accelerator import set_device_index as f; f({})",
        "a device's name": "import torch.cuda; torch.cuda.set_device(device='cuda:{}')",
        "a narrowed list": "import os, torch; os.environ['CUDA_VISIBLE_DEVICES'] = '7,{}'\n"
        "torch.cuda.set_device(1)",
    }
    with ThreadPoolExecutor(8) as pool:
        for way, code in workers.items():
            ranks = [pool.submit(python, f"{code.format(gpu)}\n{SHOW}", env) for gpu in range(8)]
            seen = [rank.result() for rank in ranks]
            expect(f"{name}: eight ranks get their own NIC through {way}", seen, DGX_NICS)
    unselected = python(f"import torch\n{SHOW}", env)
    expect(f"{name}: a process without a GPU keeps the pod's list", unselected, ",".join(DGX_NICS))
    own = python("import sitecustomize; print(sitecustomize.OWNER)", env)
    expect(f"{name}: the image's sitecustomize still runs", own, "image")
    heavy = python("import sys; print({'torch', 'json'} & set(sys.modules))", env)
    expect(f"{name}: start-up imports neither torch nor json", heavy, "set()")


def main() -> None:
    for program, variable in (("ucc_info", "UCC_CLS"), ("ucx_info", "UCX_IB_GID_INDEX")):
        complaints = configuration(program, {variable: "nonsense"})[1]
        expect(f"{program} complains about a bad {variable}", bool(complaints), True)
    tune = {"tune": {"ucp": TUNING}}
    nvidia = {**tune, "sharp": True}
    check_libraries("NVIDIA", "cuda,nccl,ucp,self,sharp", ",".join(DGX_NICS), ucc=nvidia)
    amd = {"vendor": "AMD", "gpus": [{"nics": ["bnxt_re0"]}]}
    check_libraries(
        "AMD", "rccl,ucp,self", "bnxt_re0:1", ucc=tune, topology=amd, tensorParallelSize=1
    )
    print(
        "     Not checked by a CPU build: UCC's cuda, nccl, rccl, mlx5 and sharp transports, with"
    )
    print("     their _TUNE variables, UCC_TL_MLX5_NET_DEVICES and UCC_TL_SHARP_DEVICES.")
    with tempfile.TemporaryDirectory() as folder:
        check_hook("no PYTHONPATH", Path(folder, "plain"), {}, "site-packages")
        check_hook("own PYTHONPATH", Path(folder, "own"), {"PYTHONPATH": "/app"}, "app")


if __name__ == "__main__":
    main()
