// sgemm LIBRARY: multiplies two matrices with that rocBLAS, and exits with its status.
#include <dlfcn.h>
#include <stdio.h>

enum { SIDE = 64, NO_TRANSPOSE = 111 };

int main(int count, char **arguments) {
    void *rocblas = dlopen(arguments[1], RTLD_NOW);
    if (!rocblas) return puts(dlerror()), 125;

    int (*allocate)(void **, size_t) = dlsym(rocblas, "hipMalloc");
    int (*create_handle)(void **) = dlsym(rocblas, "rocblas_create_handle");
    int (*sgemm)(void *, int, int, int, int, int, float *, void *, int, void *, int, float *, void *, int) =
        dlsym(rocblas, "rocblas_sgemm");

    void *handle, *matrix;
    float one = 1;
    if (allocate(&matrix, SIDE * SIDE * sizeof(float)) || create_handle(&handle)) return 125;
    return sgemm(handle, NO_TRANSPOSE, NO_TRANSPOSE, SIDE, SIDE, SIDE, &one, matrix, SIDE, matrix, SIDE, &one, matrix, SIDE);
}
