/*
 * A Level Zero driver with one Arc A770. With MOCK_FAULT=drop it builds every module and leaves its kernels out, as
 * some versions of Intel's compiler do to a kernel that spills too much.
 */
#include <stdint.h>
#include <stdlib.h>

enum { INVALID_KERNEL_NAME = 0x78000011, DEVICE_ID_WORD = 6 };

static int list_one(uint32_t *count, void **handles)
{
    *count = 1;
    if (handles)
        *handles = (void *)1;
    return 0;
}

int zeInit(uint32_t flags) { return 0; }
int zeDriverGet(uint32_t *count, void **drivers) { return list_one(count, drivers); }
int zeDriverGetApiVersion(void *driver, uint32_t *version) { return *version = 0x10003, 0; }
int zeDeviceGet(void *driver, uint32_t *count, void **devices) { return list_one(count, devices); }
int zeDeviceGetProperties(void *device, uint32_t *properties) { return properties[DEVICE_ID_WORD] = 0x56a0, 0; }
int zeContextCreate(void *driver, void *description, void **context) { return *context = driver, 0; }
int zeModuleCreate(void *context, void *device, void *description, void **module) { return *module = device, 0; }
int zeModuleGetKernelNames(void *module, uint32_t *count, const char **names) { return *count = 0, 0; }
int zeModuleDestroy(void *module) { return 0; }
int zeKernelCreate(void) { return getenv("MOCK_FAULT") ? INVALID_KERNEL_NAME : 0; }
int zeKernelDestroy(void *kernel) { return 0; }
