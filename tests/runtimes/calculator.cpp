// calculator SM REGISTERS SHARED BARRIERS BLOCK_SIZE DYNAMIC_SHARED
// Prints the warps on one SM, from NVIDIA's own calculator and its own table of GPUs.
#include <cstdio>
#include <cstdlib>
#include <cuda/__device/arch_traits.h>
#include <cuda_occupancy.h>

// The table reports its errors through this, and nothing else of the runtime is needed.
extern "C" const char *cudaGetErrorString(cudaError_t) { return "error"; }

int main(int, char **words) {
    int sm = atoi(words[1]), block_size = atoi(words[5]), dynamic_shared = atoi(words[6]);
    cuda::arch_traits_t traits = cuda::arch_traits_for(cuda::compute_capability{sm});

    cudaOccDeviceProp device;
    device.computeMajor = sm / 10;
    device.computeMinor = sm % 10;
    device.maxThreadsPerBlock = traits.max_threads_per_block;
    device.maxThreadsPerMultiprocessor = traits.max_threads_per_multiprocessor;
    device.regsPerBlock = traits.max_registers_per_block;
    device.regsPerMultiprocessor = traits.max_registers_per_multiprocessor;
    device.warpSize = traits.warp_size;
    device.sharedMemPerBlock = traits.max_shared_memory_per_block;
    device.sharedMemPerMultiprocessor = traits.max_shared_memory_per_multiprocessor;
    device.sharedMemPerBlockOptin = traits.max_shared_memory_per_block_optin;
    device.reservedSharedMemPerBlock = traits.reserved_shared_memory_per_block;
    device.numSms = 1;
    // The table gives this GPU the size of its forerunner, and the calculator knows better.
    if (sm == 107) device.sharedMemPerMultiprocessor = 328 * 1024;

    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = device.maxThreadsPerBlock;
    kernel.numRegs = atoi(words[2]);
    kernel.sharedSizeBytes = atoi(words[3]);
    kernel.numBlockBarriers = atoi(words[4]);
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = dynamic_shared;

    cudaOccDeviceState state;
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block_size,
                                                dynamic_shared)) return 1;
    printf("%d", result.activeBlocksPerMultiprocessor * ((block_size + 31) / 32));
}
