"""Puts together the emulated machine's kernel and files, from Debian's packages and the kubelet on PATH."""

import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from tests.support import tool

HERE = Path(__file__).parent
IMAGE = "probe.invalid/probe:1"
PACKAGES = ("busybox-static", "containerd", "runc", "libc6", "libseccomp2", "libgcc-s1")
SETTINGS = {
    "etc/containerd/config.toml": f'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "{IMAGE}"\n',
    "etc/passwd": "root:x:0:0::/:/bin/sh\n",
    "etc/hosts": "127.0.0.1 localhost node\n",
    "etc/resolv.conf": "",
    "etc/machine-id": "1" * 32,
}


def run(program, *arguments, cwd=None):
    return subprocess.run([tool(program), *arguments], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def build_machine(folder):
    """Returns the kernel and the root folder. The packages are only unpacked, and nothing is installed on the host."""
    root, kernel = folder / "root", folder / "kernel"
    for name in ("proc", "sys", "dev", "run", "tmp", "out", "modules", "var/log", "etc/containerd"):
        (root / name).mkdir(parents=True)
    linux = re.search(r"Depends: (linux-image\S+)", run("apt-cache", "depends", "linux-image-cloud-amd64"))[1]
    run("apt-get", "download", "--quiet", linux, *PACKAGES, cwd=folder)
    for package in folder.glob("*.deb"):
        run("dpkg", "--extract", package, kernel if package.name.startswith("linux") else root)
    for module in kernel.rglob("*.ko"):
        if re.search("virtio|failover|overlay", module.name):
            shutil.copy(module, root / "modules")
    for name, text in SETTINGS.items():
        (root / name).write_text(text)
    shutil.copy(tool("kubelet"), root / "usr/bin")
    shutil.copy(HERE / "init.sh", root / "init")
    (root / "init").chmod(0o755)
    run("gcc", "-w", "-O1", "-static", "-s", "-o", folder / "probe", HERE / "probe.c")
    (root / "probe.tar").write_bytes(container_image((folder / "probe").read_bytes()))
    return next(kernel.glob("boot/vmlinuz*")), root


def container_image(program):
    """An image in the format of `docker save`, with this one program in it."""
    layer = archive({"probe": program})
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Entrypoint": ["/probe"]},
        "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer).hexdigest()]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["0/layer.tar"]}]
    documents = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    return archive({"0/layer.tar": layer, **documents})


def archive(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return data.getvalue()
