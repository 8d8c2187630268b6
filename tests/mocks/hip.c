/*
 * A HIP runtime with one gfx90a, for the faults that no real one shows on demand. MOCK_FAULT names
 * the fault:
 *
 *   hang    a lookup of kernel_a never returns; the process first starts a daemon, and the two
 *           write their ids to the files "worker" and "daemon"
 *   slow    a lookup of kernel_a computes for ever
 *   no-gpu  it does not start
 *   taken   the GPU cannot be opened
 *   crash   a lookup of kernel_a aborts
 *   drop    kernel_a is not found
 *   refuse  no module loads
 *   late    kernels that are registered after hipInit stay unknown, as in the HCC runtime
 *
 * Each process that starts the runtime adds a line to the file that MOCK_STARTS names.
 * MOCK_VERSION replaces its version.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT_OF_MEMORY = 2, INVALID_DEVICE_FUNCTION = 98, NO_DEVICE = 100, NO_BINARY_FOR_GPU = 209, NOT_FOUND = 500 };

static int has_started;
static int known_kernels;

static int has_fault(const char *name)
{
    const char *fault = getenv("MOCK_FAULT");
    return fault && !strcmp(fault, name);
}

static void wait_for_ever(const char *draft, const char *name)
{
    FILE *file = fopen(draft, "w");
    fprintf(file, "%d", getpid());
    fclose(file);
    rename(draft, name);
    for (;;)
        pause();
}

static void hang(void)
{
    if (fork())
        wait_for_ever("worker.new", "worker");
    setsid();
    if (fork())
        _exit(0);
    wait_for_ever("daemon.new", "daemon");
}

int hipInit(unsigned flags)
{
    const char *path = getenv("MOCK_STARTS");
    if (path) {
        FILE *file = fopen(path, "a");
        fprintf(file, "%d\n", getpid());
        fclose(file);
    }
    has_started = 1;
    return has_fault("no-gpu") ? NO_DEVICE : 0;
}

int hipRuntimeGetVersion(int *version)
{
    const char *named = getenv("MOCK_VERSION");
    *version = named ? atoi(named) : 60300000;
    return 0;
}

int hipGetDeviceCount(int *count) { return *count = 1, 0; }
int hipGetDeviceProperties(char *properties, int device) { return strcpy(properties + 256, "gfx90a"), 0; }
int hipSetDevice(int device) { return has_fault("taken") ? OUT_OF_MEMORY : 0; }
int hipModuleUnload(void *module) { return 0; }
int hipModuleGetGlobal(void **address, size_t *size, void *module, const char *name) { return 0; }
int hipGetSymbolSize(size_t *size, const void *address) { return 0; }
int hipFuncGetAttributes(void *attributes, const void *address) { return known_kernels ? 0 : INVALID_DEVICE_FUNCTION; }

const char *hipGetErrorName(int code)
{
    if (code == OUT_OF_MEMORY)
        return "hipErrorOutOfMemory";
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
    while (has_fault("slow"))
        continue;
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
