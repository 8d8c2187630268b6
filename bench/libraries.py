"""`kcheck inspect` on a shipped library, beside the vendor's tool and beside decompression alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import downloads
import frames
from cache import cached
from timing import Job, compare


@dataclass(frozen=True)
class Library:
    title: str
    fetch: Callable[[], Path]
    peer: str
    peer_command: Callable[[], list[str | Path]]
    frames: Callable[[Path], Iterator[bytes]] | None


LIBRARIES = {
    "rocsparse": Library(
        "rocSPARSE (not compressed)",
        lambda: downloads.deb_member("rocsparse.so", "librocsparse0", "librocsparse.so.0.1"),
        "`llvm-objdump --offloading`, `llvm-readelf --notes`",
        lambda: ["sh", "-c", "llvm-objdump-22 --offloading input && llvm-readelf-22 --notes input.*gfx*"],
        None,
    ),
    "xla": Library(
        "JAX ROCm plugin",
        lambda: downloads.wheel_member("xla.so", "jax-pjrt.whl", "xla_rocm_plugin.so"),
        "`llvm-readobj --offloading`",
        lambda: ["llvm-readobj-22", "--offloading", "input"],
        frames.bundles,
    ),
    "cusparse": Library(
        "cuSPARSE",
        lambda: downloads.wheel_member("cusparse.so", "cusparse.whl", "libcusparse.so.12"),
        "`cuobjdump -res-usage`",
        lambda: [downloads.cuobjdump(), "-res-usage", "input"],
        frames.cubins,
    ),
}


def run(name: str, kcheck: str, runs: int) -> None:
    library = LIBRARIES[name]
    path = library.fetch()
    jobs = [
        Job("`kcheck inspect`", path, [kcheck, "inspect", "input"]),
        Job(library.peer, path, library.peer_command()),
    ]
    if find_frames := library.frames:
        packed = cached(f"{name}.zst", lambda output: output.write_bytes(b"".join(find_frames(path))))
        jobs.append(Job("`zstd -t`, one core", packed, ["zstd", "-tq", "--no-asyncio", packed]))
    compare(library.title, jobs, runs)
