/*
 * CUDA's driver and NVRTC, with one sm_90, for programs that `kcheck run` watches. Each function does
 * what the variable of its own name says: it returns that number, or else will "crash" or "hang".
 * The kernels' attributes are those that an H100 gives for one with 168 registers.
 * CLUSTER_WIDTH gives them __cluster_dims__.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int outcome(const char *function)
{
    const char *setting = getenv(function);
    if (setting && !strcmp(setting, "crash"))
        abort();
    while (setting && !strcmp(setting, "hang"))
        pause();
    return setting ? atoi(setting) : 0;
}

static int make(void **handle, const char *function)
{
    int status = outcome(function);
    if (status == 0)
        *handle = malloc(1);
    return status;
}

int cuInit(unsigned flags) { return outcome(__func__); }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGetName(char *name, int size, int device) { return strcpy(name, "Mock H100"), 0; }
int cuCtxGetDevice(int *device) { return *device = 0, 0; }
int cuModuleLoad(void **module, const char *path) { return make(module, __func__); }
int cuModuleLoadData(void **module, const void *code) { return make(module, __func__); }
int cuModuleGetFunction(void **kernel, void *module, const char *name) { return make(kernel, __func__); }
int cuLaunchKernelEx(const void *config, void *kernel) { return outcome(__func__); }
int hipLaunchKernel(void *kernel) { return outcome(__func__); }

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const int values[100] = {[75] = 9, [76] = 0, [97] = 232448};
    return *value = values[attribute], 0;
}

int cuFuncGetAttribute(int *value, int attribute, void *kernel)
{
    int width = outcome("CLUSTER_WIDTH"), has_cluster = width != 0;
    const int values[15] = {[0] = 384, [4] = 168, [8] = 49152, [11] = width, has_cluster, has_cluster};
    return *value = values[attribute], 0;
}

/* As in the real driver, `cuGetProcAddress` hands out a function that is not exported. */
static int launch(void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **arguments,
                  void **extra)
{
    if (!kernel)
        return 400;
    if (extra || !arguments)
        abort(); /* The last arguments have not arrived as they were sent. */
    if (block_x > 1024 || shared > 49152)
        return 1;
    return block_x > 384 ? 701 : outcome("cuLaunchKernel");
}

int cuGetProcAddress_v2(const char *name, void **function)
{
    *function = strcmp(name, "cuLaunchKernel") ? NULL : launch;
    return 0;
}

static const char compiler_log[] = "k.cu(1): catastrophic error: cannot open source file \"cuda_fp16.h\"\n";

int nvrtcCompileProgram(void *program, int count, const char **options) { return outcome(__func__); }
int nvrtcGetProgramLogSize(void *program, size_t *size) { return *size = sizeof compiler_log, 0; }
int nvrtcGetProgramLog(void *program, char *log) { return strcpy(log, compiler_log), 0; }
