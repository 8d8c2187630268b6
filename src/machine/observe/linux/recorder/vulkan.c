// Vulkan. Only the loader is hooked, since drivers and layers export the same names.
#include "hooks.h"
#include "memory.h"

struct module_info {
    uint32_t type;
    const void *next;
    uint32_t flags;
    size_t size;
    const void *code;
};

struct stage_info {
    uint32_t type;
    const void *next;
    uint32_t flags, stage;
    word module;
    const char *name;
};

struct pipeline_info {
    uint32_t type;
    const void *next;
    uint32_t flags;
    struct stage_info stage;
};

static word get_proc_address(struct call *call)
{
    return bind_by_name(&vulkan_api, pointer_argument(call, 2), pass_on(call));
}

static void read_module(struct call *call, const void *place)
{
    enum { SHADER_MODULE_CREATE_INFO = 16 };
    struct module_info info;
    if (read_memory(&info, place, sizeof info) && info.type == SHADER_MODULE_CREATE_INFO) {
        call->code = info.code;
        call->size = info.size;
    }
}

static void prepare_module(struct call *call)
{
    read_module(call, pointer_argument(call, 2));
}

// Of several pipelines, the first stands for all. It may bring its code in place of a module.
static void prepare_pipeline(struct call *call)
{
    struct pipeline_info info;
    if (!read_memory(&info, pointer_argument(call, 4), sizeof info))
        return;
    call->subject = info.stage.module;
    call->symbol = info.stage.name;
    if (!info.stage.module)
        read_module(call, info.stage.next);
}

// clang-format off
static const struct hook hooks[] = {
    {"vkGetInstanceProcAddr", .intercept = get_proc_address},
    {"vkGetDeviceProcAddr", .intercept = get_proc_address},
    {"vkCreateInstance", .step = "start"},
    {"vkCreateDevice", .step = "start"},
    {"vkCreateShaderModule", "load", .result = 4, .prepare = prepare_module},
    {"vkCreateComputePipelines", "kernel", .prepare = prepare_pipeline},
    {"vkCmdDispatch", "launch", .has_no_status = true},
    {"vkCmdDispatchIndirect", "launch", .has_no_status = true},
};
// clang-format on

const struct api vulkan_api = {"vulkan", hooks, COUNT(hooks),
                               .libraries = {"libvulkan.so", "libvulkan-"},
                               .has_positive_successes = true};
