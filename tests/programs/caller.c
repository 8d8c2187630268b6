/*
 * caller LIBRARY STEP...: calls CUDA's driver or HIP, whichever LIBRARY is, as the steps say. It
 * prints each call's name and status on standard output, and stops at the first that fails.
 *
 *   file PATH, memory PATH   load a module        wild ADDRESS   load one from that address
 *   kernel NAME              look a kernel up     compile        call NVRTC
 *   launch BLOCK SHARED      launch that kernel   repeat COUNT   launch it that often
 *   open LIBRARY             open a library       host SYMBOL    launch that kernel of it with HIP
 *   set NAME=VALUE           set a variable       try            go on if the next step fails
 *   fail TEXT, crash, wait   end, or not, for a reason of its own
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int function(void *, ...);
struct dim3 {
    unsigned x, y, z;
};

static void *runtime, *library, *module, *kernel;
static char name[64];

static function *find(const char *cuda_name, const char *hip_name)
{
    int is_cuda = dlsym(runtime, "cuInit") != NULL;
    strcpy(name, is_cuda ? cuda_name : hip_name);

    void *found = dlsym(runtime, name);
    int (*get_address)(const char *, void **, int, long, void *) = dlsym(runtime, "cuGetProcAddress_v2");
    if (!found && get_address)
        get_address(name, &found, 12000, 0, NULL);
    return found;
}

static void make_context(void)
{
    void *context;
    function *retain = find("cuDevicePrimaryCtxRetain", "none");
    if (retain && retain(&context, 0) == 0)
        find("cuCtxSetCurrent", "none")(context);
}

static void *read_file(const char *path)
{
    enum { ROOM = 1 << 22 };
    char *bytes = calloc(1, ROOM);
    FILE *file = fopen(path, "rb");
    if (!file || fread(bytes, 1, ROOM, file) == ROOM)
        exit(2);
    fclose(file);
    return bytes;
}

static int launch(int block, int shared, int times)
{
    static long zeros[8];
    void *arguments[] = {zeros, zeros, zeros, zeros};
    function *call = find("cuLaunchKernel", "hipModuleLaunchKernel");
    int status = 0;
    while (times-- > 0)
        status = call(kernel, 1, 1, 1, block, 1, 1, shared, NULL, arguments, NULL);
    return status;
}

static int launch_registered(void *handle)
{
    static long zeros[8];
    void *arguments[] = {zeros, zeros, zeros, zeros};
    struct dim3 one = {1, 1, 1};
    int (*call)(void *, struct dim3, struct dim3, void **, size_t, void *) =
        (void *)find("hipLaunchKernel", "hipLaunchKernel");
    return call(handle, one, one, arguments, 0, NULL);
}

/* Returns the status of the step at `*words`, and moves to its last word. */
static int take_step(char ***words)
{
    const char *step = **words;
    if (!strcmp(step, "compile"))
        return find("nvrtcCompileProgram", "")(NULL, 0, NULL);
    if (!strcmp(step, "crash"))
        raise(SIGSEGV);
    while (!strcmp(step, "wait"))
        pause();

    char *word = *++*words;
    if (!strcmp(step, "file"))
        return find("cuModuleLoad", "hipModuleLoad")(&module, word);
    if (!strcmp(step, "memory"))
        return find("cuModuleLoadData", "hipModuleLoadData")(&module, read_file(word));
    if (!strcmp(step, "wild"))
        return find("cuModuleLoadData", "hipModuleLoadData")(&module, atol(word));
    if (!strcmp(step, "kernel"))
        return find("cuModuleGetFunction", "hipModuleGetFunction")(&kernel, module, word);
    if (!strcmp(step, "launch"))
        return launch(atoi(word), atoi(*++*words), 1);
    if (!strcmp(step, "repeat"))
        return launch(1, 0, atoi(word));
    if (!strcmp(step, "host"))
        return launch_registered(dlsym(library, word));
    if (!strcmp(step, "set"))
        return putenv(word);
    if (!strcmp(step, "open") && (library = dlopen(word, RTLD_NOW)))
        return 0;
    fprintf(stderr, "%s\n", strcmp(step, "fail") ? dlerror() : word);
    exit(1);
}

int main(int count, char **words)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    runtime = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
    if (!runtime)
        return fprintf(stderr, "%s\n", dlerror()), 1;

    int has_started = 0;
    for (words += 2; *words; words++) {
        int may_fail = !strcmp(*words, "try");
        words += may_fail;
        if (strcmp(*words, "set") && strcmp(*words, "open") && !has_started++) {
            int status = find("cuInit", "hipInit")(NULL);
            if (status)
                return printf("%s %d\n", name, status), 1;
            make_context();
        }

        name[0] = '\0';
        int status = take_step(&words);
        if (name[0])
            printf("%s %d\n", name, status);
        if (status && !may_fail)
            return 1;
    }
    return 0;
}
