/* app FILE: loads a code object through HIP, and fails if that does. */
#include <stdio.h>

int hipInit(unsigned flags);
int hipModuleLoadData(void **module, const void *image);

int main(int count, char **arguments)
{
    static _Alignas(8) char image[1 << 16];
    FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t size = fread(image, 1, sizeof image, file);
    fclose(file);

    void *module;
    return size == 0 || hipInit(0) || hipModuleLoadData(&module, image);
}
