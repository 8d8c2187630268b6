/* An NVRTC that, if MOCK_FAULT is "old-compiler", does not know the GPU. */
#include <stdlib.h>
#include <string.h>

enum { INVALID_OPTION = 5 };

static const char complaint[] = "nvrtc: error: invalid value for --gpu-architecture (-arch)";
static const char cubin[] = "cubin";

int nvrtcCreateProgram(void **program, const char *source, const char *name, int count, char **texts, char **names)
{
    return 0;
}

int nvrtcCompileProgram(void *program, int count, const char **options)
{
    const char *fault = getenv("MOCK_FAULT");
    return fault && !strcmp(fault, "old-compiler") ? INVALID_OPTION : 0;
}

const char *nvrtcGetErrorString(int error)
{
    return "NVRTC_ERROR_INVALID_OPTION";
}

int nvrtcGetProgramLogSize(void *program, size_t *size)
{
    *size = sizeof complaint;
    return 0;
}

int nvrtcGetProgramLog(void *program, char *log)
{
    memcpy(log, complaint, sizeof complaint);
    return 0;
}

int nvrtcGetCUBINSize(void *program, size_t *size)
{
    *size = sizeof cubin;
    return 0;
}

int nvrtcGetCUBIN(void *program, char *code)
{
    memcpy(code, cubin, sizeof cubin);
    return 0;
}
