/*
 * A HIP runtime with one gfx90a, for the faults that no real one shows on demand. MOCK_FAULT names the fault:
 *
 *   hang    a lookup of kernel_a never returns; the process first writes its id to the file "worker"
 *   crash   a lookup of kernel_a aborts
 *   drop    kernel_a is not found
 *   refuse  no module loads
 *   late    kernels that are registered after hipInit stay unknown, as in the runtime of the HCC compiler
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_DEVICE_FUNCTION = 98, NO_BINARY_FOR_GPU = 209, NOT_FOUND = 500 };

static int has_started;
static int known_kernels;

static int has_fault(const char *name)
{
    const char *fault = getenv("MOCK_FAULT");
    return fault && !strcmp(fault, name);
}

static void hang(void)
{
    FILE *file = fopen("worker.new", "w");
    fprintf(file, "%d", getpid());
    fclose(file);
    rename("worker.new", "worker");
    for (;;)
        pause();
}

int hipInit(unsigned flags) { return has_started = 1, 0; }
int hipRuntimeGetVersion(int *version) { return *version = 60300000, 0; }
int hipGetDeviceCount(int *count) { return *count = 1, 0; }
int hipGetDeviceProperties(char *properties, int device) { return strcpy(properties + 256, "gfx90a"), 0; }
int hipSetDevice(int device) { return 0; }
int hipModuleUnload(void *module) { return 0; }
int hipModuleGetGlobal(void **address, size_t *size, void *module, const char *name) { return 0; }
int hipGetSymbolSize(size_t *size, const void *address) { return 0; }
int hipFuncGetAttributes(void *attributes, const void *address) { return known_kernels ? 0 : INVALID_DEVICE_FUNCTION; }

const char *hipGetErrorName(int code)
{
    if (code == INVALID_DEVICE_FUNCTION)
        return "hipErrorInvalidDeviceFunction";
    return code == NOT_FOUND ? "hipErrorNotFound" : "hipErrorNoBinaryForGpu";
}

int hipModuleLoadData(void **module, void *image)
{
    *module = image;
    return has_fault("refuse") ? NO_BINARY_FOR_GPU : 0;
}

int hipModuleGetFunction(void **function, void *module, const char *name)
{
    if (!strstr(name, "kernel_a"))
        return 0;
    if (has_fault("hang"))
        hang();
    if (has_fault("crash"))
        abort();
    return has_fault("drop") ? NOT_FOUND : 0;
}

void *__hipRegisterFatBinary(void *wrapper) { return wrapper; }
void __hipRegisterFunction(void) { known_kernels += !(has_started && has_fault("late")); }
void __hipRegisterVar(void) {}
void __hipUnregisterFatBinary(void) {}
void __hipPushCallConfiguration(void) {}
void __hipPopCallConfiguration(void) {}
void hipLaunchKernel(void) {}
