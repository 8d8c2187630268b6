#include "code.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "code_size.h"
#include "files.h"
#include "memory.h"
#include "objects.h"
#include "table.h"

// The copies of a whole run. Code that has failed may go beyond what the rest has used up.
enum { BUDGET = 256 << 20, BUDGET_FOR_FAILURES = 2 * BUDGET };
enum { DAMAGED_SIZE = 1 << 20 };

// What nvcc's and hipcc's constructors register: a header that points at the code.
struct wrapper {
    uint32_t magic, version;
    const void *code;
};

static bool unwrap(const void **code)
{
    struct wrapper wrapper;
    if (!read_memory(&wrapper, *code, sizeof wrapper) ||
        (wrapper.magic != 0x466243b1 && wrapper.magic != 0x48495046))
        return false;
    *code = wrapper.code;
    return true;
}

static bool write_file(const char *path, const char *bytes, size_t size, uint64_t budget)
{
    // Writing past the process's limit would end it with a signal.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size > limit.rlim_cur)
        return false;

    long file = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0)
        return errno == EEXIST;
    bool is_whole =
        take_from_budget(size, budget) && syscall(SYS_write, file, bytes, size) == (long)size;
    syscall(SYS_close, file);
    if (!is_whole)
        syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    return is_whole;
}

// A copy is named after its content, so code that is loaded again and again is kept once.
static void add_copy(struct record *record, const void *code, size_t size, uint64_t budget)
{
    size_t stated = size ? size : code_size(code);
    size = readable_size(code, stated <= budget ? stated : budget + 1);
    // A header that states more than there is memory is damaged, which its start is enough to show.
    if (size < stated && size <= budget && size > DAMAGED_SIZE)
        size = DAMAGED_SIZE;
    add_number(record, "size", (int64_t)size);
    if (size > budget)
        return;

    uint64_t hash = size ? hash_bytes(code, size) : 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%016llx", log_folder(), (unsigned long long)hash);
    if (!recall(hash) && !write_file(path, code, size, budget))
        return;
    add_text(record, "copy", strrchr(path, '/') + 1);

    if (!recall(hash)) {
        remember(hash, true);
        struct record sources;
        start_record(&sources, "sources");
        add_text(&sources, "copy", strrchr(path, '/') + 1);
        add_recent_files(&sources);
        write_record(&sources);
    }
}

void add_code(struct record *record, const void *code, size_t size)
{
    bool is_registered = unwrap(&code);
    object library;
    if (find_object(code, &library)) {
        const Elf64_Phdr *segment = segment_at(&library, code);
        uintptr_t offset = (uintptr_t)code - library.dlpi_addr - segment->p_vaddr;
        if (offset < segment->p_filesz && (is_registered || !(segment->p_flags & PF_W))) {
            add_text(record, "library", library.dlpi_name);
            add_number(record, "offset", (int64_t)(segment->p_offset + offset));
            add_number(record, "registered", is_registered);
            return;
        }
    }
    add_copy(record, code, size, BUDGET);
}

void add_failed_code(struct record *record, const void *code, size_t size)
{
    unwrap(&code);
    add_copy(record, code, size, BUDGET_FOR_FAILURES);
}
