// Level Zero.
#include <sys/mman.h>

#include "hooks.h"
#include "memory.h"

struct module_description {
    uint32_t type;
    const void *next;
    uint32_t format;
    size_t size;
    const void *code;
};

struct kernel_description {
    uint32_t type;
    const void *next;
    uint32_t flags;
    const char *name;
};

static void prepare_module(struct call *call)
{
    struct module_description description;
    if (read_memory(&description, pointer_argument(call, 3), sizeof description)) {
        call->code = description.code;
        call->size = description.size;
    }
}

// The driver makes a build log only if the program has asked for one, and only if it got that far.
static void explain_module(const struct call *call, struct record *record)
{
    enum { MODULE_BUILD_FAILURE = 0x70000004 };
    int (*get_text)(word, size_t *, char *) = (void *)sibling(call, "zeModuleBuildLogGetString");
    word build_log = 0;
    size_t size = 0;
    if (call->status != MODULE_BUILD_FAILURE || !get_text ||
        !read_memory(&build_log, pointer_argument(call, 5), sizeof build_log) || !build_log ||
        get_text(build_log, &size, NULL))
        return;

    size_t room = size + 1;
    char *text = map_memory(room);
    if (!text)
        return;
    if (get_text(build_log, &size, text) == 0)
        add_text(record, "log", text);
    munmap(text, room);
}

static void prepare_kernel(struct call *call)
{
    struct kernel_description description;
    if (read_memory(&description, pointer_argument(call, 2), sizeof description))
        call->symbol = description.name;
}

static void prepare_link(struct call *call)
{
    read_memory(&call->subject, pointer_argument(call, 2), sizeof call->subject);
}

static void explain_group(const struct call *call, struct record *record)
{
    const word *sizes = &call->arguments[1];
    add_extent(record, "block", (uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]);
}

// clang-format off
static const struct hook hooks[] = {
    {"zeInit", .step = "start"},
    {"zeInitDrivers", .step = "start"},
    {"zeModuleCreate", "load", .result = 4, .prepare = prepare_module, .explain = explain_module},
    {"zeModuleDynamicLink", "load", .prepare = prepare_link},
    {"zeKernelCreate", "kernel", .subject = 1, .result = 3, .prepare = prepare_kernel},
    {"zeModuleGetGlobalPointer", "symbol", .subject = 1, .symbol = 2},
    {"zeKernelSetGroupSize", "setup", .subject = 1, .explain = explain_group},
    {"zeCommandListAppendLaunchKernel", "launch", .subject = 2},
    {"zeCommandListAppendLaunchKernelIndirect", "launch", .subject = 2},
    {"zeCommandListAppendLaunchKernelWithArguments", "launch", .subject = 2},
    {"zeCommandListAppendLaunchCooperativeKernel", "launch", .subject = 2},
};
// clang-format on

const struct api level_zero_api = {.name = "level-zero", hooks, COUNT(hooks)};
