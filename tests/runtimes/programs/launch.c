// launch RUNTIME LIBRARY ORDINAL: launches kernel_a of a fixture on one GPU, and exits with HIP's status.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

struct dim3 { unsigned x, y, z; };

int main(int count, char **arguments) {
    void *hip = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
    void *library = dlopen(arguments[2], RTLD_NOW);
    if (!hip || !library) return puts(dlerror()), 125;

    int (*set_device)(int) = dlsym(hip, "hipSetDevice");
    int (*launch)(void *, struct dim3, struct dim3, void **, size_t, void *) = dlsym(hip, "hipLaunchKernel");
    if (set_device(atoi(arguments[3]))) return 125;

    int *pointer = NULL;
    struct dim3 one = {1, 1, 1};
    return launch(dlsym(library, "_Z8kernel_aPi"), one, one, (void *[]){&pointer}, 0, NULL) != 0;
}
