"""`kcheck inspect` on generated inputs of two sizes, ten times apart, and on one small file."""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cache import cached
from timing import Job, compare

SMALL = Path(__file__).resolve().parent.parent / "fixtures/amd"
KERNELS_PER_BUNDLE = 10
FILES_PER_FOLDER = 100
PLACEHOLDER = "unit000000"


def compile_bundle(count: int, output: Path) -> None:
    source = "".join(
        f'extern "C" __attribute__((global)) void {PLACEHOLDER}_{n}(int *out) {{ *out = {n}; }}\n' for n in range(count)
    )
    flags = ["-x", "hip", "-O1", "-nogpulib", "-nogpuinc", "--cuda-device-only", "--offload-arch=gfx90a"]
    subprocess.run(["clang-19", *flags, "-", "-o", output], input=source, text=True, check=True)


def link_bundles(count: int, output: Path) -> None:
    """A library of copies of one bundle, each with kernel names of its own."""
    compile_bundle(KERNELS_PER_BUNDLE, output)
    bundle = output.read_bytes()
    bundle += bytes(-len(bundle) % 4096)
    copies = (bundle.replace(PLACEHOLDER.encode(), b"unit%06d" % n) for n in range(count))
    output.with_name("bundles").write_bytes(b"".join(copies))
    source = '.section .hip_fatbin, "a"\n.balign 4096\n.incbin "bundles"\n'
    command = ["clang-19", "-shared", "-nostdlib", "-fuse-ld=lld", "-x", "assembler", "-", "-o", str(output)]
    subprocess.run(command, input=source, text=True, cwd=output.parent, check=True)


def write_tree(count: int, output: Path) -> None:
    """As in an installation, few files hold device code: here one in each folder."""
    code_object = (SMALL / "add.hsaco").read_bytes()
    for n in range(count):
        folder, place = divmod(n, FILES_PER_FOLDER)
        path = output / str(folder) / str(place)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"no device code\n" if place else code_object)


SERIES: dict[str, tuple[int, Callable[[int, Path], None]]] = {
    "kernels": (2_000, compile_bundle),
    "bundles": (1_000, link_bundles),
    "files": (10_000, write_tree),
}


def run(kcheck: str, runs: int) -> None:
    def inspect(label: str, path: Path) -> Job:
        return Job(label, path, [kcheck, "inspect", path])

    for unit, (base, make) in SERIES.items():
        jobs = [inspect(f"{n:,} {unit}", cached(f"{n}-{unit}", partial(make, n))) for n in (base, 10 * base)]
        compare(f"Ten times the {unit}", jobs, runs)
    compare("A small file", [inspect("libhealthy.so", SMALL / "libhealthy.so")], runs)
