// HSA, which OpenMP and Julia call directly. A launch is a packet in memory, and so is not seen.
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks.h"

// The file's name goes into an argument that the function does not have.
static word read_descriptor(struct call *call)
{
    static const struct hook recorded = {"hsa_code_object_reader_create_from_file", "load",
                                         .result = 2, .path = MAX_ARGUMENTS};
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", (int)argument(call, 1));
    syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);

    call->arguments[MAX_ARGUMENTS - 1] = (word)path;
    return record_as(call, &recorded);
}

// From now on the executable stands for the code that was loaded into it.
static void name_executable(const struct call *call)
{
    name_handle(argument(call, 1), call->id);
}

// clang-format off
static const struct hook hooks[] = {
    {"hsa_init", .step = "start"},

    {"hsa_code_object_reader_create_from_file", .intercept = read_descriptor},
    {"hsa_code_object_reader_create_from_memory", "load", .code = 1, .size = 2, .result = 3},
    {"hsa_code_object_deserialize", "load", .code = 1, .size = 2, .result = 4},
    {"hsa_executable_load_agent_code_object", "load", .subject = 3, .after_success = name_executable},
    {"hsa_executable_load_code_object", "load", .subject = 3, .after_success = name_executable},
    {"hsa_executable_freeze", "load", .subject = 1},

    {"hsa_executable_get_symbol_by_name", "symbol", .subject = 1, .symbol = 2},
    {"hsa_executable_get_symbol", "symbol", .subject = 1, .symbol = 3},
};
// clang-format on

const struct api hsa_api = {.name = "hsa", hooks, COUNT(hooks)};
