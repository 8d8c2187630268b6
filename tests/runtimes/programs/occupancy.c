// occupancy CUBIN [KERNEL BLOCK_SIZE DYNAMIC_SHARED]...: the warps on one SM, as NVIDIA's driver counts them.
#include <stdio.h>
#include <stdlib.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuModuleLoad(void **module, const char *path);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int block_size, size_t shared);

int main(int argc, char **argv) {
    void *context, *module, *function;
    if (argc < 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoad(&module, argv[1]))
        return 1;

    for (char **query = argv + 2; query + 3 <= argv + argc; query += 3) {
        int blocks, block_size = atoi(query[1]);
        if (cuModuleGetFunction(&function, module, query[0]) ||
            cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, block_size, atoi(query[2])))
            return 1;
        printf("%d\n", blocks * ((block_size + 31) / 32));
    }
    return 0;
}
