#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "hooks.h"

enum { RECENT_COUNT = 8, MAX_RECENT_PATH = 512 };

// Triton refuses some kernels before any call, so what it reads from its cache is recorded.
static const char *const cache_endings[] = {".cubin", ".hsaco", ".hsaco_path", ".spv", ".zebin"};
static const char cache_index[] = "/__grp__";
// A runtime opens many of these, and none holds code.
static const char *const system_folders[] = {"/proc/", "/sys/", "/dev/", "/etc/"};

// Threads may garble an entry. That does no harm, since kcheck compares the files' bytes.
static char recent[RECENT_COUNT][MAX_RECENT_PATH];
static unsigned recent_total;

void add_recent_files(struct record *record)
{
    for (size_t index = 0; index < RECENT_COUNT; index++)
        add_path(record, "recent", recent[index]);
}

static bool may_be_in_cache(const char *path)
{
    const char *ending = strrchr(path, '.');
    for (size_t index = 0; ending && index < COUNT(cache_endings); index++)
        if (strcmp(ending, cache_endings[index]) == 0)
            return true;
    return strstr(path, cache_index);
}

__attribute__((noinline)) static void record_file(const char *path)
{
    int saved_errno = errno;
    struct record record;
    start_record(&record, "file");
    add_path(&record, "path", path);
    write_record(&record);
    errno = saved_errno;
}

static void note_opened(const char *path)
{
    if (is_inside_call())
        return;
    for (size_t index = 0; index < COUNT(system_folders); index++)
        if (strncmp(path, system_folders[index], strlen(system_folders[index])) == 0)
            return;

    size_t size = strlen(path) + 1;
    if (size < MAX_RECENT_PATH)
        memcpy(recent[__sync_fetch_and_add(&recent_total, 1) % RECENT_COUNT], path, size);
    if (may_be_in_cache(path))
        record_file(path);
}

static word open_file(struct call *call)
{
    word file = pass_on(call);
    if ((int)file >= 0)
        note_opened(pointer_argument(call, 1));
    return file;
}

static word open_in_folder(struct call *call)
{
    word file = pass_on(call);
    const char *path = pointer_argument(call, 2);
    if ((int)file >= 0 && ((int)argument(call, 1) == AT_FDCWD || path[0] == '/'))
        note_opened(path);
    return file;
}

static word open_stream(struct call *call)
{
    word stream = pass_on(call);
    if (stream)
        note_opened(pointer_argument(call, 1));
    return stream;
}

static const struct hook hooks[] = {
    {"open", .intercept = open_file},        {"open64", .intercept = open_file},
    {"__open_2", .intercept = open_file},    {"__open64_2", .intercept = open_file},
    {"openat", .intercept = open_in_folder}, {"openat64", .intercept = open_in_folder},
    {"fopen", .intercept = open_stream},     {"fopen64", .intercept = open_stream},
};

const struct api files_api = {"libc", hooks, COUNT(hooks),
                              .libraries = {"libc.so", "libpthread.so"}};
