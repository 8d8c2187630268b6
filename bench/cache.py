"""The folder that keeps inputs between runs."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(os.environ.get("KCHECK_BENCH") or Path.home() / ".cache/kcheck-bench").resolve()


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """ROOT/name, made if absent. `make` writes to a path in an empty folder, so an interruption leaves nothing."""
    path = ROOT / name
    if not path.exists():
        print(f"bench: preparing {name}", file=sys.stderr)
        ROOT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=ROOT) as folder:
            make(Path(folder, name))
            Path(folder, name).rename(path)
    return path
