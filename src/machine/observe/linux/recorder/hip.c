// HIP. The recorder asks it nothing, since any call would replace the program's "last error".
#include <errno.h>

#include "code.h"
#include "hooks.h"
#include "memory.h"
#include "objects.h"
#include "table.h"

// A framework registers some hundred thousand kernels as it starts, and launches few of them. So
// a registration is only noted here, and goes into the log when its kernel is used.
enum { MAX_REGISTRATIONS = 1 << 21 };

struct registration {
    word handle;
    const char *name;
    const void *code;
    bool is_late;
};

static struct registration *registrations;
static size_t registration_count;

// Once the runtime has started, it may load the code at once, and may die of it.
static word register_code(struct call *call)
{
    static const struct hook late = {"__hipRegisterFatBinary", "load", .code = 1,
                                     .has_no_status = true};
    word module = has_started(&hip_api) ? record_as(call, &late) : pass_on(call);
    remember(mix((word)&registrations, module), argument(call, 1));
    return module;
}

// Constructors run one at a time, so only readers can meet a writer here.
static word register_symbol(struct call *call)
{
    int saved_errno = errno;
    if (!registrations)
        registrations = map_memory(MAX_REGISTRATIONS * sizeof *registrations);
    if (registrations && registration_count < MAX_REGISTRATIONS) {
        registrations[registration_count] = (struct registration){
            .handle = argument(call, 2),
            .name = pointer_argument(call, 4),
            .code = (void *)recall(mix((word)&registrations, argument(call, 1))),
            .is_late = has_started(&hip_api),
        };
        __atomic_fetch_add(&registration_count, 1, __ATOMIC_RELEASE);
    }
    errno = saved_errno;
    return pass_on(call);
}

// `handle` is the host's address of a kernel or a variable.
static record_id find_registration(word handle)
{
    object library;
    if (!find_object((void *)handle, &library))
        return 0;

    size_t index = __atomic_load_n(&registration_count, __ATOMIC_ACQUIRE);
    while (index > 0 && registrations[index - 1].handle != handle)
        index--;

    struct record record;
    start_record(&record, "registration");
    if (index > 0) {
        add_text(&record, "symbol", registrations[index - 1].name);
        add_number(&record, "late", registrations[index - 1].is_late);
        add_code(&record, registrations[index - 1].code, 0);
    } else {
        add_text(&record, "library", library.dlpi_name);
        add_number(&record, "unregistered", (int64_t)(handle - library.dlpi_addr));
    }
    return write_record(&record);
}

static word get_proc_address(struct call *call)
{
    word status = pass_on(call);
    word *function = pointer_argument(call, 2);
    if ((int)status == 0 && function)
        *function = bind_by_name(&hip_api, pointer_argument(call, 1), *function);
    return status;
}

// A `dim3` fills two words.
static void add_dim3(const struct call *call, struct record *record, const char *key, unsigned at)
{
    word first = argument(call, at), second = argument(call, at + 1);
    add_extent(record, key, (uint32_t)first, (uint32_t)(first >> 32), (uint32_t)second);
}

static void add_three(const struct call *call, struct record *record, const char *key, unsigned at)
{
    const word *sizes = &call->arguments[at - 1];
    add_extent(record, key, (uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]);
}

static void explain_launch(const struct call *call, struct record *record)
{
    add_dim3(call, record, "grid", 2);
    add_dim3(call, record, "block", 4);
    add_number(record, "shared", (uint32_t)argument(call, 7));
}

static void explain_module_launch(const struct call *call, struct record *record)
{
    add_three(call, record, "grid", 2);
    add_three(call, record, "block", 5);
    add_number(record, "shared", (uint32_t)argument(call, 8));
}

// Its grid is counted in work-items, and so is left out.
static void explain_extended_launch(const struct call *call, struct record *record)
{
    add_three(call, record, "block", 5);
    add_number(record, "shared", (uint32_t)argument(call, 8));
}

static void explain_configured_launch(const struct call *call, struct record *record)
{
    uint32_t sizes[7];
    if (!read_memory(sizes, pointer_argument(call, 1), sizeof sizes))
        return;
    add_extent(record, "grid", sizes[0], sizes[1], sizes[2]);
    add_extent(record, "block", sizes[3], sizes[4], sizes[5]);
    add_number(record, "shared", sizes[6]);
}

// clang-format off
static const struct hook hooks[] = {
    {"hipGetProcAddress", .intercept = get_proc_address},
    {"__hipRegisterFatBinary", .intercept = register_code},
    {"__hipRegisterFunction", .intercept = register_symbol},
    {"__hipRegisterVar", .intercept = register_symbol},

    {"hipInit", .step = "start"},
    {"hipGetDeviceCount", .step = "start"},
    {"hipSetDevice", .step = "start"},

    {"hipModuleLoad", "load", .result = 1, .path = 2},
    {"hipModuleLoadData", "load", .result = 1, .code = 2},
    {"hipModuleLoadDataEx", "load", .result = 1, .code = 2},
    {"hipModuleLoadFatBinary", "load", .result = 1, .code = 2},
    {"hipLibraryLoadFromFile", "load", .result = 1, .path = 2},
    {"hipLibraryLoadData", "load", .result = 1, .code = 2},

    {"hipModuleGetFunction", "kernel", .result = 1, .subject = 2, .symbol = 3},
    {"hipLibraryGetKernel", "kernel", .result = 1, .subject = 2, .symbol = 3},
    {"hipGetFuncBySymbol", "kernel", .result = 1, .subject = 2},
    {"hipFuncGetAttributes", "kernel", .subject = 2},
    {"hipModuleGetGlobal", "symbol", .subject = 3, .symbol = 4},
    {"hipGetSymbolAddress", "symbol", .subject = 2},
    {"hipGetSymbolSize", "symbol", .subject = 2},
    {"hipMemcpyToSymbol", "symbol", .subject = 1},
    {"hipMemcpyToSymbolAsync", "symbol", .subject = 1},
    {"hipMemcpyFromSymbol", "symbol", .subject = 2},
    {"hipMemcpyFromSymbolAsync", "symbol", .subject = 2},

    {"hipFuncSetAttribute", "setup", .subject = 1},
    {"hipOccupancyMaxActiveBlocksPerMultiprocessor", "setup", .subject = 2},
    {"hipOccupancyMaxPotentialBlockSize", "setup", .subject = 3},

    {"hipLaunchKernel", "launch", .subject = 1, .explain = explain_launch},
    {"hipLaunchKernel_spt", "launch", .subject = 1, .explain = explain_launch},
    {"hipExtLaunchKernel", "launch", .subject = 1, .explain = explain_launch},
    {"hipLaunchCooperativeKernel", "launch", .subject = 1, .explain = explain_launch},
    {"hipLaunchCooperativeKernel_spt", "launch", .subject = 1, .explain = explain_launch},
    {"hipLaunchByPtr", "launch", .subject = 1},
    {"hipLaunchKernelExC", "launch", .subject = 2, .explain = explain_configured_launch},
    {"hipDrvLaunchKernelEx", "launch", .subject = 2, .explain = explain_configured_launch},
    {"hipModuleLaunchKernel", "launch", .subject = 1, .explain = explain_module_launch},
    {"hipModuleLaunchCooperativeKernel", "launch", .subject = 1, .explain = explain_module_launch},
    {"hipExtModuleLaunchKernel", "launch", .subject = 1, .explain = explain_extended_launch},
    // rocBLAS calls the same function by its C++ name.
    {"_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j",
        "launch", .subject = 1, .explain = explain_extended_launch},
};
// clang-format on

const struct api hip_api = {"hip", hooks, COUNT(hooks), .find_subject = find_registration};
