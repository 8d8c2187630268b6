/* A CUDA 12.8 driver with one sm_80. If STUB_FAULT is "refuse", no module loads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPUTE_CAPABILITY_MAJOR = 75, NO_BINARY_FOR_GPU = 209 };

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { return *version = 12080, 0; }
int cuGetErrorName(int code, const char **name) { return *name = "CUDA_ERROR_NO_BINARY_FOR_GPU", 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "NVIDIA A100"), 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = context, 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuModuleUnload(void *module) { return 0; }
int cuModuleGetFunction(void **function, void *module, const char *name) { return *function = module, 0; }
int cuModuleGetGlobal_v2(void *address, size_t *size, void *module, const char *name) { return 0; }
int cuFuncLoad(void *function) { return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == COMPUTE_CAPABILITY_MAJOR ? 8 : 0;
    return 0;
}

int cuModuleLoadDataEx(void **module, void *image)
{
    const char *fault = getenv("STUB_FAULT");
    *module = image;
    return fault && !strcmp(fault, "refuse") ? NO_BINARY_FOR_GPU : 0;
}
