#include "log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "memory.h"
#include "table.h"

enum { LOG_SIZE = 32 << 20, SLOT_COUNT = 1024, ERROR_OUTPUT_SIZE = 64 << 10, MAX_FIELD = 8 << 10 };

struct log {
    uint32_t used; // bytes of `records`
    uint32_t failures;
    uint32_t has_lost_records;
    uint32_t wants_error_output;
    uint64_t kept_bytes;
    uint64_t error_output_written;
    uint64_t padding[4];
    // The calls in progress, one to a cache line: a serial number above the record's id.
    uint64_t slots[SLOT_COUNT][8];
    char error_output[ERROR_OUTPUT_SIZE]; // a ring
    char records[];
};

struct entry {
    uint32_t size; // with this header and padding
    uint32_t is_complete;
    char bytes[];
};

// `pthread_atfork` would bring libpthread into the program. A child that uses musl has no such
// function, and must start all the same.
__attribute__((weak)) int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *);

static struct log *shared;
static char folder[PATH_MAX / 2];
static char log_path[PATH_MAX];
static record_id process, parent_process;

static void after_fork(void)
{
    if (process)
        parent_process = process;
    process = 0;
}

// A process with a limit on its address space may have no room for the log, but for its first page.
static void give_up(int file)
{
    struct log *start = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start != MAP_FAILED) {
        start->has_lost_records = true;
        munmap(start, 1);
    }
}

// Here and elsewhere, `syscall` keeps the recorder's own files from its hooks, and from other
// preloaded libraries.
bool open_log(const char *recorder)
{
    const char *name = strrchr(recorder, '/');
    if (!name)
        return false;
    snprintf(folder, sizeof folder, "%.*s/records/", (int)(name - recorder), recorder);
    snprintf(log_path, sizeof log_path, "%slog", folder);

    long file = syscall(SYS_openat, AT_FDCWD, log_path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return false;
    void *mapping = mmap(NULL, LOG_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0);
    if (mapping == MAP_FAILED)
        give_up((int)file);
    syscall(SYS_close, file);
    if (mapping == MAP_FAILED)
        return false;

    // Reading ahead in a file that is nearly all zeros would only cost time.
    madvise(mapping, LOG_SIZE, MADV_RANDOM);
    shared = mapping;
    if (__register_atfork)
        __register_atfork(NULL, NULL, after_fork, NULL);
    return true;
}

bool can_open_log(void)
{
    return syscall(SYS_faccessat, AT_FDCWD, log_path, R_OK | W_OK) == 0;
}

const char *log_folder(void)
{
    return folder;
}

static void add_field(struct record *record, const char *key, const char *value, size_t length)
{
    size_t key_length = strlen(key);
    if (key_length + length + 2 > sizeof record->bytes - record->size)
        return;

    char *end = mempcpy(record->bytes + record->size, key, key_length);
    *end++ = '=';
    end = mempcpy(end, value, length);
    *end++ = '\0';
    record->size = (size_t)(end - record->bytes);
}

static void start_bare_record(struct record *record, const char *kind)
{
    record->size = strlen(kind) + 1;
    memcpy(record->bytes, kind, record->size);
}

void start_record(struct record *record, const char *kind)
{
    start_bare_record(record, kind);
    add_number(record, "process", this_process());
}

void add_number(struct record *record, const char *key, int64_t value)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lld", (long long)value);
    add_field(record, key, digits, (size_t)length);
}

void add_text(struct record *record, const char *key, const char *text)
{
    if (text)
        add_field(record, key, text, readable_text(text, MAX_FIELD));
}

void add_path(struct record *record, const char *key, const char *path)
{
    size_t length = readable_text(path, PATH_MAX);
    char whole[2 * PATH_MAX];
    long start = 0;
    if (length && path[0] != '/')
        start = syscall(SYS_getcwd, whole, PATH_MAX);
    if (!length || start < 0)
        return;

    // The length that `getcwd` returns includes the zero byte.
    if (start)
        whole[start - 1] = '/';
    memcpy(whole + start, path, length);
    add_field(record, key, whole, (size_t)start + length);
}

// An entry is claimed by writing its size, so a process that is killed halfway leaves nothing
// that the others, or kcheck, cannot step over.
static struct entry *claim_entry(uint32_t size)
{
    for (;;) {
        uint32_t used = __atomic_load_n(&shared->used, __ATOMIC_ACQUIRE);
        if (sizeof *shared + used + size > LOG_SIZE) {
            shared->has_lost_records = true;
            return NULL;
        }

        struct entry *entry = (struct entry *)(shared->records + used);
        uint32_t earlier = __sync_val_compare_and_swap(&entry->size, 0, size);
        __sync_bool_compare_and_swap(&shared->used, used, used + (earlier ? earlier : size));
        if (!earlier)
            return entry;
    }
}

static record_id append(const struct record *record)
{
    struct entry *entry = claim_entry((uint32_t)(sizeof *entry + record->size + 7) & ~7U);
    if (!entry)
        return 0;
    memcpy(entry->bytes, record->bytes, record->size);
    __atomic_store_n(&entry->is_complete, true, __ATOMIC_RELEASE);
    return (record_id)((char *)entry - (char *)shared);
}

record_id write_record(const struct record *record)
{
    uint64_t key = hash_bytes(record->bytes, record->size);
    record_id id = (record_id)recall(key);
    if (!id) {
        id = append(record);
        remember(key, id);
    }
    return id;
}

__attribute__((noinline)) static void record_process(void)
{
    char program[PATH_MAX] = "";
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);

    struct record record;
    start_bare_record(&record, "process");
    add_number(&record, "pid", getpid());
    add_number(&record, "forked-from", parent_process);
    add_text(&record, "program", program);
    __sync_bool_compare_and_swap(&process, 0, append(&record));
}

record_id this_process(void)
{
    if (!process && sizeof *shared + shared->used + PATH_MAX < LOG_SIZE)
        record_process();
    return process;
}

void report_gap(const char *reason)
{
    struct record record;
    start_record(&record, "gap");
    add_text(&record, "reason", reason);
    write_record(&record);
}

void count_failure(void)
{
    __sync_fetch_and_add(&shared->failures, 1);
}

bool take_from_budget(uint64_t size, uint64_t limit)
{
    if (__sync_add_and_fetch(&shared->kept_bytes, size) <= limit)
        return true;
    __sync_fetch_and_sub(&shared->kept_bytes, size);
    return false;
}

uint64_t *enter_call(record_id call)
{
    static __thread uint32_t serial;
    uint64_t value = (uint64_t)++serial << 32 | call;

    // Each thread starts at a slot of its own. An atomic exchange would wait for the driver's
    // writes to the GPU. Without it, a rare race only hides one call.
    uint64_t first = mix((uintptr_t)&serial, process);
    for (uint64_t step = 0; step < SLOT_COUNT; step++) {
        uint64_t *slot = shared->slots[(first + step) % SLOT_COUNT];
        if (!__atomic_load_n(slot, __ATOMIC_RELAXED)) {
            __atomic_store_n(slot, value, __ATOMIC_RELAXED);
            return slot;
        }
    }
    return NULL;
}

void leave_call(uint64_t *slot)
{
    if (slot)
        __atomic_store_n(slot, 0, __ATOMIC_RELEASE);
}

bool wants_error_output(void)
{
    return shared->wants_error_output;
}

void copy_error_output(const char *text, size_t size)
{
    uint64_t start = __sync_fetch_and_add(&shared->error_output_written, size);
    size_t first = size > ERROR_OUTPUT_SIZE ? size - ERROR_OUTPUT_SIZE : 0;
    for (size_t index = first; index < size; index++)
        shared->error_output[(start + index) % ERROR_OUTPUT_SIZE] = text[index];
}
