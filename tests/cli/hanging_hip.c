/* A HIP runtime with one gfx90a, which never answers a lookup of kernel_a. No real one hangs on demand. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int hipInit(unsigned flags) { return 0; }
int hipRuntimeGetVersion(int *version) { return *version = 60300000, 0; }
int hipGetDeviceCount(int *count) { return *count = 1, 0; }
int hipGetDeviceProperties(char *properties, int device) { return strcpy(properties + 256, "gfx90a"), 0; }
int hipSetDevice(int device) { return 0; }
int hipModuleLoadData(void **module, void *image) { return *module = image, 0; }
int hipModuleUnload(void *module) { return 0; }
int hipModuleGetGlobal(void **address, size_t *size, void *module, const char *name) { return 0; }

int hipModuleGetFunction(void **function, void *module, const char *name)
{
    if (!strstr(name, "kernel_a"))
        return 0;
    FILE *file = fopen("worker.new", "w");
    fprintf(file, "%d", getpid());
    fclose(file);
    rename("worker.new", "worker");
    for (;;)
        pause();
}
