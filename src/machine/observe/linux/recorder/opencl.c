// OpenCL.
#include <sys/mman.h>

#include "hooks.h"
#include "memory.h"

enum { PROGRAM_DEVICES = 0x1163, PROGRAM_BUILD_LOG = 0x1183, KERNEL_WORK_GROUP_SIZE = 0x11b0 };
enum { BUILD_PROGRAM_FAILURE = -11, COMPILE_PROGRAM_FAILURE = -15, INVALID_BUILD_OPTIONS = -43 };
enum { INVALID_WORK_GROUP_SIZE = -54, INVALID_WORK_ITEM_SIZE = -55, MAX_DEVICES = 64 };

// There is a binary for each device. The first stands for all.
static void prepare_binary(struct call *call)
{
    read_memory(&call->size, pointer_argument(call, 4), sizeof call->size);
    read_memory(&call->code, pointer_argument(call, 5), sizeof call->code);
}

static void prepare_options(struct call *call)
{
    call->options = (const char *const *)&call->arguments[3];
    call->option_count = 1;
}

static void explain_build(const struct call *call, struct record *record)
{
    if (call->status != BUILD_PROGRAM_FAILURE && call->status != COMPILE_PROGRAM_FAILURE &&
        call->status != INVALID_BUILD_OPTIONS)
        return;
    int (*get_info)(word, unsigned, size_t, void *, size_t *) =
        (void *)sibling(call, "clGetProgramInfo");
    int (*get_build_info)(word, word, unsigned, size_t, void *, size_t *) =
        (void *)sibling(call, "clGetProgramBuildInfo");
    word program = call->subject, devices[MAX_DEVICES] = {0};
    if (!get_info || !get_build_info)
        return;
    if (!read_memory(devices, pointer_argument(call, 3), sizeof devices[0]) &&
        get_info(program, PROGRAM_DEVICES, sizeof devices, devices, NULL))
        return;

    size_t size = 0;
    if (get_build_info(program, devices[0], PROGRAM_BUILD_LOG, 0, NULL, &size))
        return;
    char *text = map_memory(size + 1);
    if (!text)
        return;
    if (get_build_info(program, devices[0], PROGRAM_BUILD_LOG, size, text, NULL) == 0)
        add_text(record, "log", text);
    munmap(text, size + 1);
}

static void explain_launch(const struct call *call, struct record *record)
{
    size_t block[3] = {1, 1, 1}, most = 0;
    uint32_t dimensions = (uint32_t)argument(call, 3);
    if (dimensions <= COUNT(block) &&
        read_memory(block, pointer_argument(call, 6), dimensions * sizeof block[0]))
        add_extent(record, "block", (uint32_t)block[0], (uint32_t)block[1], (uint32_t)block[2]);

    int (*get_info)(word, word, unsigned, size_t, void *, size_t *) =
        (void *)sibling(call, "clGetKernelWorkGroupInfo");
    bool is_about_size =
        call->status == INVALID_WORK_GROUP_SIZE || call->status == INVALID_WORK_ITEM_SIZE;
    if (is_about_size && get_info &&
        get_info(call->subject, 0, KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL) == 0)
        add_number(record, "max-threads", (int64_t)most);
}

// clang-format off
static const struct hook hooks[] = {
    {"clGetPlatformIDs", .step = "start"},
    {"clCreateContext", "start", .status = 6},
    {"clCreateProgramWithSource", "load", .status = 5},
    {"clCreateProgramWithIL", "load", .code = 2, .size = 3, .status = 4},
    {"clCreateProgramWithBinary", "load", .status = 7, .prepare = prepare_binary},
    {"clBuildProgram", "compile", .subject = 1, .prepare = prepare_options, .explain = explain_build},
    {"clCompileProgram", "compile", .subject = 1, .prepare = prepare_options, .explain = explain_build},
    {"clLinkProgram", "compile", .status = 9, .prepare = prepare_options},
    {"clCreateKernel", "kernel", .subject = 1, .symbol = 2, .status = 3},
    {"clEnqueueNDRangeKernel", "launch", .subject = 2, .explain = explain_launch},
};
// clang-format on

const struct api opencl_api = {.name = "opencl", hooks, COUNT(hooks)};
