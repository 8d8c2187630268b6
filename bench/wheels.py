"""`kcheck check` on a wheel, beside unpacking it."""

import downloads
from timing import Job, compare

WHEELS = {"JAX ROCm plugin wheel": "jax-pjrt.whl", "dpnp wheel": "dpnp.whl"}


def run(kcheck: str, runs: int) -> None:
    for title, name in WHEELS.items():
        wheel = downloads.wheel(name)
        check = Job("`kcheck check`", wheel, [kcheck, "check", "--no-detect", "input"])
        compare(title, [check, Job("`unzip`", wheel, ["unzip", "-q", wheel])], runs)
