"""fill.py CAPABILITY: compiles a Triton kernel for that NVIDIA GPU, which need not be present."""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def fill(out):
    tl.store(out, 1)


source = triton.compiler.ASTSource(fill, {"out": "*i32"})
triton.compile(source, target=GPUTarget("cuda", int(sys.argv[1]), 32))
