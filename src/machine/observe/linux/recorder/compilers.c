// NVRTC and hipRTC, which differ only in their names.
#include <sys/mman.h>

#include "hooks.h"
#include "memory.h"

static void prepare_options(struct call *call)
{
    call->option_count = (uint32_t)argument(call, 2);
    call->options = pointer_argument(call, 3);
}

static void add_log(const struct call *call, struct record *record, const char *size_function,
                    const char *log_function)
{
    int (*get_size)(word, size_t *) = (void *)sibling(call, size_function);
    int (*get_log)(word, char *) = (void *)sibling(call, log_function);
    size_t size = 0;
    if (!get_size || !get_log || get_size(argument(call, 1), &size))
        return;

    char *text = map_memory(size + 1);
    if (!text)
        return;
    if (get_log(argument(call, 1), text) == 0)
        add_text(record, "log", text);
    munmap(text, size + 1);
}

static void explain_nvrtc(const struct call *call, struct record *record)
{
    add_log(call, record, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog");
}

static void explain_hiprtc(const struct call *call, struct record *record)
{
    add_log(call, record, "hiprtcGetProgramLogSize", "hiprtcGetProgramLog");
}

static const struct hook nvrtc_hooks[] = {
    {"nvrtcCompileProgram", "compile", .prepare = prepare_options, .explain = explain_nvrtc},
};

static const struct hook hiprtc_hooks[] = {
    {"hiprtcCompileProgram", "compile", .prepare = prepare_options, .explain = explain_hiprtc},
    {"hiprtcLinkComplete", .step = "compile"},
};

const struct api nvrtc_api = {.name = "nvrtc", nvrtc_hooks, COUNT(nvrtc_hooks)};
const struct api hiprtc_api = {.name = "hiprtc", hiprtc_hooks, COUNT(hiprtc_hooks)};
