/*
 * A HIP runtime with one gfx1100. VERSION, a macro, is what it calls itself. STUB_FAULT names a fault:
 *
 *   none-found   it finds no GPU
 *   refuse       no module loads
 *   crash        a lookup of kernel_a writes to address 0
 *   slow         a lookup of kernel_a computes for ever
 *   hang         a lookup of kernel_a starts a child that sleeps, and then sleeps too
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { INVALID_DEVICE_FUNCTION = 98, NO_DEVICE = 100, NO_BINARY_FOR_GPU = 209 };
enum { MAX_REGISTERED = 256 };

static const void *registered[MAX_REGISTERED];
static int registered_count;

static int has_fault(const char *name)
{
    const char *fault = getenv("STUB_FAULT");
    return fault && !strcmp(fault, name);
}

static void add(const void *address)
{
    if (registered_count < MAX_REGISTERED)
        registered[registered_count++] = address;
}

static int look_up(const void *address)
{
    for (int i = 0; i < registered_count; i++)
        if (registered[i] == address)
            return 0;
    return INVALID_DEVICE_FUNCTION;
}

/* The child keeps the file "held" locked for as long as it lives. */
static void hang(void)
{
    char command[] = "app.exe hold held";
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    CreateProcessA(NULL, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child);
    Sleep(INFINITE);
}

int hipInit(unsigned flags) { return has_fault("none-found") ? NO_DEVICE : 0; }
int hipRuntimeGetVersion(int *version) { return *version = VERSION, 0; }
int hipGetDeviceCount(int *count) { return *count = 1, 0; }
int hipSetDevice(int device) { return 0; }
int hipModuleUnload(void *module) { return 0; }
int hipModuleGetGlobal(void **address, size_t *size, void *module, const char *name) { return 0; }
int hipGetSymbolSize(size_t *size, const void *address) { return look_up(address); }
int hipFuncGetAttributes(void *attributes, const void *address) { return look_up(address); }

int hipGetDeviceProperties(char *properties, int device)
{
    static const char name[] = "AMD Radeon RX 7900 XTX", target[] = "gfx1100";
    memcpy(properties, name, sizeof name);
    memcpy(properties + 256, target, sizeof target);
    return 0;
}

const char *hipGetErrorName(int code)
{
    if (code == NO_DEVICE)
        return "hipErrorNoDevice";
    if (code == INVALID_DEVICE_FUNCTION)
        return "hipErrorInvalidDeviceFunction";
    return "hipErrorNoBinaryForGpu";
}

int hipModuleLoadData(void **module, void *image)
{
    *module = image;
    if (!has_fault("refuse"))
        return memcmp(image, "\177ELF", 4) && memcmp(image, "__CLANG", 7) ? NO_BINARY_FOR_GPU : 0;
    puts("the stub refuses this image");
    return NO_BINARY_FOR_GPU;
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
        *(void *volatile *)*function = module;
    return 0;
}

int hipLaunchKernel(const void *function) { return *(const volatile int *)function; }

void *__hipRegisterFatBinary(void *wrapper) { return wrapper; }
void __hipRegisterFunction(void *module, const void *address) { add(address); }
void __hipRegisterVar(void *module, const void *address) { add(address); }
void __hipUnregisterFatBinary(void) {}
void __hipPushCallConfiguration(void) {}
void __hipPopCallConfiguration(void) {}
