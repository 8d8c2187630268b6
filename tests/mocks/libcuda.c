/*
 * NVIDIA's driver with two sm_90 GPUs, and CUDA's runtime library. MOCK_FAULT names a fault:
 *
 *   mismatch    the driver's library does not start
 *   busy        the second GPU cannot be opened
 *   no-jit      no PTX loads
 *   old-driver  the runtime library finds the driver too old
 *
 * Each start adds a line to the file that MOCK_STARTS names. PTX with the comment "slow" takes a while.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INSUFFICIENT_DRIVER = 35, DEVICE_UNAVAILABLE = 46, JIT_COMPILER_NOT_FOUND = 221, DRIVER_MISMATCH = 803 };
enum { CAPABILITY_MAJOR = 75 };

static int error_if(const char *name, int error)
{
    const char *fault = getenv("MOCK_FAULT");
    return fault && !strcmp(fault, name) ? error : 0;
}

int cuInit(unsigned flags)
{
    FILE *starts = getenv("MOCK_STARTS") ? fopen(getenv("MOCK_STARTS"), "a") : NULL;
    if (starts) {
        fputs("start\n", starts);
        fclose(starts);
    }
    return error_if("mismatch", DRIVER_MISMATCH);
}

int cuDriverGetVersion(int *version)
{
    *version = 12040;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 2;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "Mock H100");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == CAPABILITY_MAJOR ? 9 : 0;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    return device == 1 ? error_if("busy", DEVICE_UNAVAILABLE) : 0;
}

int cuCtxSetCurrent(void *context)
{
    return 0;
}

int cuModuleLoadDataEx(void **module, const char *image, unsigned count, const int *options, void **values)
{
    if (strstr(image, "// slow"))
        sleep(2);
    return strstr(image, ".version") ? error_if("no-jit", JIT_COMPILER_NOT_FOUND) : 0;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    return 0;
}

int cuModuleGetGlobal_v2(void *address, size_t *size, void *module, const char *name)
{
    return 0;
}

int cuFuncLoad(void *function)
{
    return 0;
}

int cudaGetDeviceCount(int *count)
{
    return error_if("old-driver", INSUFFICIENT_DRIVER);
}
