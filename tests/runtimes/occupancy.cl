// Kernels on both sides of the steps at which registers, LDS and block sizes limit occupancy.
#define BLOCK(size) __attribute__((amdgpu_flat_work_group_size(size, size))) kernel void
#define FREE __attribute__((amdgpu_flat_work_group_size(1, 1024))) kernel void
#define USE(name) __asm volatile("" ::: #name);
#define TILE(bytes) volatile local char tile[bytes]; tile[*index] = 1;

#define REGISTER(name) BLOCK(256) uses_##name() { USE(name) }
REGISTER(v23) REGISTER(v24) REGISTER(v40) REGISTER(v63) REGISTER(v64) REGISTER(v83) REGISTER(v96)
REGISTER(v127) REGISTER(v128) REGISTER(v170) REGISTER(v255)
REGISTER(s49) REGISTER(s70) REGISTER(s81) REGISTER(s90) REGISTER(s101)

#define LDS(size, bytes) BLOCK(size) lds_##size##_##bytes(global int *index) { TILE(bytes) }
LDS(64, 4) LDS(64, 3100) LDS(128, 4) LDS(128, 9000) LDS(192, 7200) LDS(256, 13000)
LDS(256, 32768) LDS(320, 16384) LDS(768, 4) LDS(768, 30000)

FREE free_and_small() {}
FREE free_with_lds(global int *index) { TILE(16384) }
FREE free_with_registers() { USE(v50) }
__attribute__((reqd_work_group_size(32, 32, 1))) kernel void fixed_and_large() {}
__attribute__((amdgpu_waves_per_eu(1, 3))) BLOCK(64) held_back() {}
BLOCK(512) both(global int *index) { USE(v70) TILE(20000) }

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
BLOCK(256) accumulators() { USE(v41) USE(a90) }
#endif
