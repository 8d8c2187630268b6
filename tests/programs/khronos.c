/*
 * khronos API MODULE KERNEL: loads a SPIR-V file with level-zero, opencl or vulkan, and asks for the
 * kernel. With opencl, a MODULE that ends in .cl is source code. It prints each call's name and status,
 * and stops at the first that fails.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library;
static char code[1 << 20];
static size_t size;

static void report(const char *name, int status)
{
    printf("%s %d\n", name, status);
    if (status)
        exit(1);
}

#define FUNCTION(type, name) ((type(*)(void *, ...))dlsym(library, #name))
#define CALL(name, ...) report(#name, FUNCTION(int, name)(__VA_ARGS__))
/* For a function that returns a handle, and stores its status through its last argument. */
#define MAKE(handle, name, ...) (handle = FUNCTION(void *, name)(__VA_ARGS__, &status), report(#name, status))

static void level_zero(const char *name)
{
    void *driver, *device, *context, *module, *kernel;
    unsigned one = 1;
    struct { int type; void *next; int flags; } context_info = {0xd};
    struct { int type; void *next; int format; size_t size; void *code; char *flags; void *constants; }
        module_info = {0x1b, NULL, 0, size, code, ""};
    struct { int type; void *next; int flags; const char *name; } kernel_info = {0x1d, NULL, 0, name};

    library = dlopen("libze_loader.so.1", RTLD_NOW);
    CALL(zeInit, NULL);
    CALL(zeDriverGet, &one, &driver);
    CALL(zeDeviceGet, driver, &one, &device);
    CALL(zeContextCreate, driver, &context_info, &context);
    CALL(zeModuleCreate, context, device, &module_info, &module, NULL);
    CALL(zeKernelCreate, module, &kernel_info, &kernel);
}

static void opencl(const char *name, int is_source)
{
    void *platform, *device, *context, *program, *sources[] = {code};
    int status;

    library = dlopen("libOpenCL.so.1", RTLD_NOW);
    CALL(clGetPlatformIDs, (void *)1, &platform, NULL);
    CALL(clGetDeviceIDs, platform, 0xffffffffL, 1, &device, NULL);
    MAKE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
    if (is_source)
        MAKE(program, clCreateProgramWithSource, context, 1, sources, NULL);
    else
        MAKE(program, clCreateProgramWithIL, context, code, size);
    CALL(clBuildProgram, program, 0, NULL, "", NULL, NULL);
    FUNCTION(void *, clCreateKernel)(program, name, &status);
    report("clCreateKernel", status);
}

static void vulkan(const char *name)
{
    void *instance, *gpu, *device, *module;
    unsigned one = 1;
    float priority = 1;
    struct { int type; void *next; int flags; void *rest[5]; } instance_info = {1};
    struct { int type; void *next; int flags, family, count; float *priorities; }
        queue_info = {2, NULL, 0, 0, 1, &priority};
    struct { int type; void *next; int flags, count; void *queues, *rest[5]; }
        device_info = {3, NULL, 0, 1, &queue_info};
    struct { int type; void *next; int flags; size_t size; void *code; } module_info = {16, NULL, 0, size, code};

    library = dlopen("libvulkan.so.1", RTLD_NOW);
    CALL(vkCreateInstance, &instance_info, NULL, &instance);
    FUNCTION(int, vkEnumeratePhysicalDevices)(instance, &one, &gpu);
    CALL(vkCreateDevice, gpu, &device_info, NULL, &device);
    int (*create)(void *, ...) = FUNCTION(void *, vkGetDeviceProcAddr)(device, "vkCreateShaderModule");
    report("vkCreateShaderModule", create(device, &module_info, NULL, &module));
}

int main(int count, char **words)
{
    size = fread(code, 1, sizeof code - 1, fopen(words[2], "rb"));
    if (!strcmp(words[1], "level-zero"))
        level_zero(words[3]);
    else if (!strcmp(words[1], "opencl"))
        opencl(words[3], strstr(words[2], ".cl") != NULL);
    else
        vulkan(words[3]);
    return 0;
}
