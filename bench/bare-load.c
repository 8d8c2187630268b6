/* The runtime calls of `kcheck load` with nothing around them: the floor that its time is compared with.
 *
 *     cc -O2 bare-load.c -ldl -o bare-load
 *     bare-load hip|cuda LIBRARY LIST
 *
 * LIST has a line `@OFFSET` for each bundle or fatbin in LIBRARY (decimal, or 0x and hexadecimal), each followed by
 * its kernels' names and, after an `=`, its variables', one to a line. LD_LIBRARY_PATH chooses the runtime.
 * Exit status: 0 if everything loaded, 1 if not, 2 if the run could not be made.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct runtime {
    int (*load)(void **module, const void *image);
    int (*get_function)(void **function, void *module, const char *name);
    int (*get_variable)(void **address, size_t *size, void *module, const char *name);
    int (*load_function)(void *function); /* CUDA only, which loads lazily */
    int (*unload)(void *module);
};

static void *symbol(void *library, const char *name)
{
    void *address = dlsym(library, name);
    if (!address)
        errx(2, "%s", dlerror());
    return address;
}

static void require(int status, const char *call)
{
    if (status)
        errx(2, "%s returned %d", call, status);
}

static struct runtime open_hip(void)
{
    const char *names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"};
    void *hip = NULL;
    for (size_t i = 0; !hip && i < sizeof names / sizeof *names; i++)
        hip = dlopen(names[i], RTLD_NOW);
    if (!hip)
        errx(2, "%s", dlerror());

    int (*init)(unsigned) = symbol(hip, "hipInit");
    require(init(0), "hipInit");
    return (struct runtime){
        .load = symbol(hip, "hipModuleLoadData"),
        .get_function = symbol(hip, "hipModuleGetFunction"),
        .get_variable = symbol(hip, "hipModuleGetGlobal"),
        .unload = symbol(hip, "hipModuleUnload"),
    };
}

static struct runtime open_cuda(void)
{
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    if (!cuda)
        errx(2, "%s", dlerror());

    int (*init)(unsigned) = symbol(cuda, "cuInit");
    int (*get_device)(int *, int) = symbol(cuda, "cuDeviceGet");
    int (*retain_context)(void **, int) = symbol(cuda, "cuDevicePrimaryCtxRetain");
    int (*set_context)(void *) = symbol(cuda, "cuCtxSetCurrent");
    int device;
    void *context;
    require(init(0), "cuInit");
    require(get_device(&device, 0), "cuDeviceGet");
    require(retain_context(&context, device), "cuDevicePrimaryCtxRetain");
    require(set_context(context), "cuCtxSetCurrent");
    return (struct runtime){
        .load = symbol(cuda, "cuModuleLoadData"),
        .get_function = symbol(cuda, "cuModuleGetFunction"),
        .get_variable = symbol(cuda, "cuModuleGetGlobal_v2"),
        .load_function = symbol(cuda, "cuFuncLoad"),
        .unload = symbol(cuda, "cuModuleUnload"),
    };
}

static const char *map(const char *path, size_t *size)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status))
        err(2, "%s", path);
    *size = status.st_size;
    const char *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        err(2, "%s", path);
    return bytes;
}

static size_t parse_offset(const char *text, size_t size)
{
    char *end;
    size_t offset = strtoull(text, &end, 0);
    if (end == text || *end || offset >= size)
        errx(2, "'%s' is not an offset in the library", text);
    return offset;
}

static int resolves(const struct runtime *runtime, void *module, const char *name)
{
    void *function;
    size_t size;
    if (name[0] == '=')
        return module && !runtime->get_variable(&function, &size, module, name + 1);
    return module && !runtime->get_function(&function, module, name) &&
           !(runtime->load_function && runtime->load_function(function));
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "hip") && strcmp(argv[1], "cuda")))
        errx(2, "usage: bare-load hip|cuda LIBRARY LIST");
    size_t size;
    const char *library = map(argv[2], &size);
    FILE *list = fopen(argv[3], "r");
    if (!list)
        err(2, "%s", argv[3]);
    struct runtime runtime = strcmp(argv[1], "hip") ? open_cuda() : open_hip();

    size_t modules = 0, refused = 0, resolved = 0, failed = 0, capacity = 0;
    void *module = NULL;
    for (char *line = NULL; getline(&line, &capacity, list) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (line[0] == '@') {
            if (module)
                runtime.unload(module);
            modules++;
            if (runtime.load(&module, library + parse_offset(line + 1, size))) {
                module = NULL;
                refused++;
            }
        } else if (line[0]) {
            if (resolves(&runtime, module, line))
                resolved++;
            else
                failed++;
        }
    }
    if (module)
        runtime.unload(module);
    printf("%zu modules, %zu refused; %zu names resolved, %zu failed\n", modules, refused, resolved, failed);
    return refused || failed;
}
