"""kcheck on generated inputs of two sizes, ten times apart, and on one small file."""

import hashlib
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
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


def write_targets(count: int, output: Path) -> None:
    """One bundle in which every entry is for a GPU of its own."""
    code_object = (SMALL / "add.hsaco").read_bytes()
    ids = [b"hipv4-amdgcn-amd-amdhsa--gfx%d" % (20_000 + n) for n in range(count)]
    table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", count)
    start = len(table) + sum(24 + len(entry) for entry in ids)
    entries = (
        struct.pack("<QQQ", start + n * len(code_object), len(code_object), len(entry)) + entry
        for n, entry in enumerate(ids)
    )
    output.write_bytes(table + b"".join(entries) + code_object * count)


def write_cache(count: int, output: Path) -> list[str]:
    """Folders named by a hash, as in a compiler's cache. The library in each has a finding."""
    library = (SMALL / "libmissing-kernel.so").read_bytes()
    folders = [hashlib.sha256(b"%d" % n).hexdigest()[:32] for n in range(count)]
    for folder in folders:
        (output / "cache" / folder).mkdir(parents=True)
        (output / "cache" / folder / "libkernel.so").write_bytes(library)
    return folders


def write_baseline(kcheck: str, count: int, output: Path) -> None:
    write_cache(count, output)
    command = [kcheck, "check", "cache", "--gpu", "gfx1100", "--write-baseline", "accepted.json"]
    subprocess.run(command, cwd=output, stdout=subprocess.DEVNULL, check=True)
    (output / "kcheck.toml").write_text('version = 1\nbaseline = "accepted.json"\n')


def write_exceptions(count: int, output: Path) -> None:
    exceptions = (
        f'[[exceptions]]\nrule = "missing-device-symbol"\npath = "cache/{folder}/*"\nreason = "known"\n'
        for folder in write_cache(count, output)
    )
    (output / "kcheck.toml").write_text("version = 1\n" + "".join(exceptions))


def link_chain(count: int, output: Path) -> None:
    """Libraries in one folder, each of which links the next."""
    output.mkdir()
    names = [f"lib{n:06d}.so" for n in range(count + 1)]
    shared = ["clang-19", "-shared", "-nostdlib", "-fuse-ld=lld", "-x", "c", "/dev/null"]
    subprocess.run([*shared, "-o", names[-1]], cwd=output, check=True)
    first = output / names[0]
    subprocess.run([*shared, "-Wl,-rpath,$ORIGIN", "-x", "none", names[-1], "-o", first.name], cwd=output, check=True)
    library = first.read_bytes()
    for name, needed in pairwise(names):
        (output / name).write_bytes(library.replace(names[-1].encode(), needed.encode()))
    (output / "libhealthy.so").write_bytes((SMALL / "libhealthy.so").read_bytes())


@dataclass(frozen=True)
class Series:
    unit: str
    usual_count: int
    make: Callable[[int, Path], None]
    arguments: str = "inspect input"


def run(kcheck: str, runs: int) -> None:
    gate = "check input/cache --gpu gfx1100 --config input/kcheck.toml"
    all_series = [
        Series("kernels", 2_000, compile_bundle),
        Series("bundles", 1_000, link_bundles),
        Series("files", 10_000, write_tree),
        Series("targets", 1_000, write_targets, "inspect input --gpu gfx90a --no-detect"),
        Series("baseline entries", 4_000, partial(write_baseline, kcheck), gate),
        Series("linked libraries", 1_000, link_chain, "check input --gpu gfx90a"),
        Series("exceptions", 1_000, write_exceptions, gate),
    ]
    for series in all_series:
        jobs = []
        for count in (series.usual_count, 10 * series.usual_count):
            path = cached(f"{count}-{series.unit}", partial(series.make, count))
            jobs.append(Job(f"{count:,} {series.unit}", path, [kcheck, *series.arguments.split()]))
        compare(f"Ten times the {series.unit}", jobs, runs)
    compare("A small file", [Job("libhealthy.so", SMALL / "libhealthy.so", [kcheck, "inspect", "input"])], runs)
