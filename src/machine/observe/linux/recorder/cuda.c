// CUDA's driver. The runtime library, static or shared, and every framework call it, mostly through
// what `cuGetProcAddress` returns.
#include "hooks.h"
#include "memory.h"
#include "objects.h"

enum { INVALID_VALUE = 1, LAUNCH_OUT_OF_RESOURCES = 701, COOPERATIVE_LAUNCH_TOO_LARGE = 720 };
enum { INVALID_CLUSTER_SIZE = 912, REQUIRED_CLUSTER_WIDTH = 11, CLUSTER_DIMENSION = 4 };
enum { COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR = 76, SHARED_MEMORY_OPT_IN = 97 };
enum { JIT_ERROR_LOG_BUFFER = 5, MAX_JIT_OPTIONS = 64, MAX_LAUNCH_ATTRIBUTES = 64 };

// The attributes of a kernel that bear on a launch, by their numbers in cuda.h.
static const char *const kernel_attributes[] = {
    [0] = "max-threads",        [1] = "static-shared",   [4] = "registers",
    [8] = "max-dynamic-shared", [14] = "large-clusters",
};

// How CUlaunchConfig starts. In CUDA_KERNEL_NODE_PARAMS the same follows the kernel's handle.
struct shape {
    uint32_t grid[3], block[3], shared;
};

// CUlaunchAttribute, with the value that a cluster's size has.
struct launch_attribute {
    uint32_t id, padding, cluster[3], rest[13];
};

// CUlaunchConfig
struct launch_config {
    struct shape shape;
    void *stream;
    const struct launch_attribute *attributes;
    uint32_t attribute_count;
};

static word get_proc_address(struct call *call)
{
    word status = pass_on(call);
    word *function = pointer_argument(call, 2);
    if ((int)status == 0 && function)
        *function = bind_by_name(&cuda_api, pointer_argument(call, 1), *function);
    return status;
}

// Unlike HIP, the driver keeps no "last error", so asking it changes nothing for the program.
static void record_devices(const struct call *call)
{
    static record_id recorded_for;
    if (recorded_for == this_process())
        return;
    recorded_for = this_process();

    int (*get_version)(int *) = (void *)sibling(call, "cuDriverGetVersion");
    int (*get_count)(int *) = (void *)sibling(call, "cuDeviceGetCount");
    int (*get_name)(char *, int, int) = (void *)sibling(call, "cuDeviceGetName");
    int (*get_attribute)(int *, int, int) = (void *)sibling(call, "cuDeviceGetAttribute");
    int version = 0, count = 0;
    if (!get_version || !get_count || !get_name || !get_attribute || get_version(&version) ||
        get_count(&count))
        return;

    for (int device = 0; device < count; device++) {
        char name[256] = "";
        int major = 0, minor = 0;
        get_name(name, sizeof name - 1, device);
        get_attribute(&major, COMPUTE_CAPABILITY_MAJOR, device);
        get_attribute(&minor, COMPUTE_CAPABILITY_MINOR, device);

        struct record record;
        start_record(&record, "cuda-device");
        add_number(&record, "ordinal", device);
        add_text(&record, "name", name);
        add_number(&record, "sm", major * 10 + minor);
        add_number(&record, "version", version);
        add_object(&record, "library", get_version);
        write_record(&record);
    }
}

// Adds the GPU that the thread is using, since a machine may have several kinds.
static void add_device(const struct call *call, struct record *record)
{
    int (*get_device)(int *) = (void *)sibling(call, "cuCtxGetDevice");
    int (*get_attribute)(int *, int, int) = (void *)sibling(call, "cuDeviceGetAttribute");
    int device, value;
    if (!get_device || !get_attribute || get_device(&device))
        return;
    add_number(record, "device", device);
    if (get_attribute(&value, SHARED_MEMORY_OPT_IN, device) == 0)
        add_number(record, "device-shared", value);
}

// Only the driver knows the registers of a kernel that it has compiled, and what was opted in to.
static void add_kernel(const struct call *call, struct record *record)
{
    add_device(call, record);
    int (*get_attribute)(int *, int, word) = (void *)sibling(call, "cuFuncGetAttribute");
    int (*get_function)(word *, word) = (void *)sibling(call, "cuKernelGetFunction");
    int (*get_name)(const char **, word) = (void *)sibling(call, "cuFuncGetName");
    bool is_about_limits =
        call->status == INVALID_VALUE || call->status == LAUNCH_OUT_OF_RESOURCES ||
        call->status == COOPERATIVE_LAUNCH_TOO_LARGE || call->status == INVALID_CLUSTER_SIZE;
    if (!is_about_limits || !get_attribute || !readable_size((void *)call->subject, 1))
        return;

    // A launch takes a CUfunction or a CUkernel.
    word function = call->subject;
    int value;
    if (get_attribute(&value, 0, function) && (!get_function || get_function(&function, function)))
        return;
    for (size_t attribute = 0; attribute < COUNT(kernel_attributes); attribute++)
        if (kernel_attributes[attribute] && get_attribute(&value, (int)attribute, function) == 0)
            add_number(record, kernel_attributes[attribute], value);

    int cluster[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        get_attribute(&cluster[axis], REQUIRED_CLUSTER_WIDTH + axis, function);
    if (cluster[0])
        add_extent(record, "required-cluster", cluster[0], cluster[1], cluster[2]);

    const char *name;
    if (get_name && get_name(&name, function) == 0)
        add_text(record, "symbol", name);
}

static void add_shape(const struct call *call, struct record *record, const void *place)
{
    struct shape shape;
    if (read_memory(&shape, place, sizeof shape)) {
        add_extent(record, "grid", shape.grid[0], shape.grid[1], shape.grid[2]);
        add_extent(record, "block", shape.block[0], shape.block[1], shape.block[2]);
        add_number(record, "shared", shape.shared);
    }
    add_kernel(call, record);
}

static void explain_launch(const struct call *call, struct record *record)
{
    uint32_t shape[7];
    for (unsigned index = 0; index < COUNT(shape); index++)
        shape[index] = (uint32_t)argument(call, 2 + index);
    add_shape(call, record, shape);
}

static void explain_configured_launch(const struct call *call, struct record *record)
{
    add_shape(call, record, pointer_argument(call, 1));

    struct launch_config config;
    if (!read_memory(&config, pointer_argument(call, 1), sizeof config))
        return;
    for (size_t at = 0; at < config.attribute_count && at < MAX_LAUNCH_ATTRIBUTES; at++) {
        struct launch_attribute it;
        if (read_memory(&it, config.attributes + at, sizeof it) && it.id == CLUSTER_DIMENSION)
            add_extent(record, "cluster", it.cluster[0], it.cluster[1], it.cluster[2]);
    }
}

static void prepare_node(struct call *call)
{
    read_memory(&call->subject, pointer_argument(call, 5), sizeof call->subject);
}

static void explain_node(const struct call *call, struct record *record)
{
    add_shape(call, record, (word *)pointer_argument(call, 5) + 1);
}

// The attribute and its value follow the function, but come before the kernel.
static void explain_setting(const struct call *call, struct record *record)
{
    enum { MAX_DYNAMIC_SHARED = 8 };
    unsigned attribute = call->binding->hook->subject == 1 ? 2 : 1;
    if ((int)argument(call, attribute) == MAX_DYNAMIC_SHARED)
        add_number(record, "shared", (uint32_t)argument(call, attribute + 1));
    add_kernel(call, record);
}

// The JIT's log is there if the program has asked for it.
static void explain_with_jit_log(const struct call *call, struct record *record, unsigned count_at,
                                 unsigned options_at)
{
    const int *options = pointer_argument(call, options_at);
    const char *const *values = pointer_argument(call, options_at + 1);
    uint32_t count = (uint32_t)argument(call, count_at);
    for (size_t index = 0; index < count && index < MAX_JIT_OPTIONS; index++) {
        int option;
        const char *text;
        if (read_memory(&option, options + index, sizeof option) &&
            option == JIT_ERROR_LOG_BUFFER && read_memory(&text, values + index, sizeof text))
            add_text(record, "log", text);
    }
    add_device(call, record);
}

static void explain_module(const struct call *call, struct record *record)
{
    explain_with_jit_log(call, record, 3, 4);
}

static void explain_library(const struct call *call, struct record *record)
{
    explain_with_jit_log(call, record, 5, 3);
}

// `cuGetProcAddress` is asked for the plain names, and the library exports the others.
// clang-format off
static const struct hook hooks[] = {
    {"cuGetProcAddress", .intercept = get_proc_address},
    {"cuGetProcAddress_v2", .intercept = get_proc_address},

    {"cuInit", "start", .after_success = record_devices},
    {"cuDevicePrimaryCtxRetain", .step = "start"},
    {"cuCtxCreate", .step = "start"},
    {"cuCtxCreate_v2", .step = "start"},
    {"cuCtxCreate_v3", .step = "start"},
    {"cuCtxCreate_v4", .step = "start"},

    {"cuModuleLoad", "load", .result = 1, .path = 2, .explain = add_device},
    {"cuModuleLoadData", "load", .result = 1, .code = 2, .explain = add_device},
    {"cuModuleLoadDataEx", "load", .result = 1, .code = 2, .explain = explain_module},
    {"cuModuleLoadFatBinary", "load", .result = 1, .code = 2, .explain = add_device},
    {"cuLibraryLoadFromFile", "load", .result = 1, .path = 2, .explain = explain_library},
    {"cuLibraryLoadData", "load", .result = 1, .code = 2, .explain = explain_library},
    {"cuLibraryGetModule", "load", .result = 1, .subject = 2, .explain = add_device},
    {"cuLinkAddData", "load", .code = 3, .size = 4, .explain = add_device},
    {"cuLinkAddData_v2", "load", .code = 3, .size = 4, .explain = add_device},
    {"cuLinkAddFile", "load", .path = 3, .explain = add_device},
    {"cuLinkAddFile_v2", "load", .path = 3, .explain = add_device},
    {"cuLinkComplete", .step = "compile"},

    {"cuModuleGetFunction", "kernel", .result = 1, .subject = 2, .symbol = 3, .explain = add_device},
    {"cuLibraryGetKernel", "kernel", .result = 1, .subject = 2, .symbol = 3, .explain = add_device},
    {"cuKernelGetFunction", "kernel", .result = 1, .subject = 2, .explain = add_device},
    {"cuFuncLoad", "kernel", .subject = 1, .explain = add_device},
    {"cuModuleGetGlobal", "symbol", .subject = 3, .symbol = 4},
    {"cuModuleGetGlobal_v2", "symbol", .subject = 3, .symbol = 4},
    {"cuLibraryGetGlobal", "symbol", .subject = 3, .symbol = 4},
    {"cuLibraryGetManaged", "symbol", .subject = 3, .symbol = 4},

    {"cuFuncGetAttribute", "setup", .subject = 3},
    {"cuKernelGetAttribute", "setup", .subject = 3},
    {"cuFuncSetAttribute", "setup", .subject = 1, .explain = explain_setting},
    {"cuKernelSetAttribute", "setup", .subject = 3, .explain = explain_setting},

    {"cuLaunchKernel", "launch", .subject = 1, .explain = explain_launch},
    {"cuLaunchKernel_ptsz", "launch", .subject = 1, .explain = explain_launch},
    {"cuLaunchCooperativeKernel", "launch", .subject = 1, .explain = explain_launch},
    {"cuLaunchCooperativeKernel_ptsz", "launch", .subject = 1, .explain = explain_launch},
    {"cuLaunchKernelEx", "launch", .subject = 2, .explain = explain_configured_launch},
    {"cuLaunchKernelEx_ptsz", "launch", .subject = 2, .explain = explain_configured_launch},
    {"cuGraphAddKernelNode", "launch", .prepare = prepare_node, .explain = explain_node},
    {"cuGraphAddKernelNode_v2", "launch", .prepare = prepare_node, .explain = explain_node},
};
// clang-format on

const struct api cuda_api = {.name = "cuda", hooks, COUNT(hooks)};
