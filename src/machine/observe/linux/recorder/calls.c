// Records a call into a runtime: a `call` record before it, since it may never return, and a
// `result` record after it. A record refers to the one that made its subject, so a launch leads to
// a look-up and that to a load. Nothing is written twice, so a loop of launches adds nothing.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "code.h"
#include "hooks.h"
#include "memory.h"
#include "objects.h"
#include "table.h"

enum { MAX_OPTIONS = 64 };
// What a key in the table stands for.
enum { HANDLE = 1, START, CALL, RESULT, REPEAT };

// The variables that a runtime or a compiler may obey. Others may hold secrets. `start.rs` has the
// same list.
static const char *const variable_prefixes[] = {
    "CUDA_", "NVIDIA_", "HIP",    "HSA_",  "ROC", "GPU_",    "AMD_",         "LOADER_",
    "ZE_",   "OCL_",    "ONEAPI", "MESA_", "VK_", "TRITON_", "PYTORCH_ROCM", "LD_LIBRARY_PATH",
};

// A runtime calls its own functions and those of other runtimes. Only the outer call counts.
static __thread bool is_inside;
// Successes are recorded anew after each new failure, which shows whether the process went on.
static unsigned failure_count;
// Counts the handles that were given a new meaning.
static unsigned renamings;

bool is_inside_call(void)
{
    return is_inside;
}

void name_handle(word handle, record_id id)
{
    uint64_t key = mix(HANDLE, handle), earlier = recall(key);
    if (!handle || earlier == id)
        return;
    remember(key, id);
    if (earlier)
        __sync_fetch_and_add(&renamings, 1);
}

word sibling(const struct call *call, const char *name)
{
    object library;
    if (!find_object((void *)call->binding->function, &library))
        return 0;
    struct exports exports = exports_of(&library);
    Elf64_Sym *symbol;
    return find_functions(&exports, name, &symbol, 1) ? library.dlpi_addr + symbol->st_value : 0;
}

void add_extent(struct record *record, const char *key, uint32_t x, uint32_t y, uint32_t z)
{
    char text[40];
    snprintf(text, sizeof text, "%u %u %u", x, y, z);
    add_text(record, key, text);
}

static uint64_t start_key(const struct api *api)
{
    return mix(mix(START, (word)api), this_process());
}

bool has_started(const struct api *api)
{
    return recall(start_key(api));
}

// A runtime reads its variables as it starts, which is at the latest in the first call.
static void record_start(const struct binding *binding, struct record *record)
{
    if (has_started(binding->api))
        return;
    remember(start_key(binding->api), true);

    start_record(record, "start");
    add_text(record, "api", binding->api->name);
    add_object(record, "library", (void *)binding->function);
    add_path(record, "folder", ".");
    for (char **variable = environ; variable && *variable; variable++)
        for (size_t index = 0; index < COUNT(variable_prefixes); index++)
            if (strncmp(*variable, variable_prefixes[index], strlen(variable_prefixes[index])) == 0)
                add_text(record, "variable", *variable);
    write_record(record);
}

__attribute__((noinline)) static record_id write_call(const struct call *call, record_id subject)
{
    struct record record;
    record_start(call->binding, &record);

    start_record(&record, "call");
    add_text(&record, "api", call->binding->api->name);
    add_text(&record, "function", call->binding->hook->name);
    add_text(&record, "step", call->binding->hook->step);
    add_number(&record, "subject", subject);
    add_object(&record, "caller", call->caller);
    add_text(&record, "symbol", call->symbol);
    add_path(&record, "path", call->path);
    if (call->code)
        add_code(&record, call->code, call->size);

    const char *option;
    for (size_t index = 0; index < call->option_count && index < MAX_OPTIONS; index++)
        if (read_memory(&option, call->options + index, sizeof option))
            add_text(&record, "option", option);
    return write_record(&record);
}

static record_id find_subject(const struct call *call)
{
    if (!call->subject)
        return 0;
    record_id subject = (record_id)recall(mix(HANDLE, call->subject));
    if (!subject && call->binding->api->find_subject) {
        subject = call->binding->api->find_subject(call->subject);
        name_handle(call->subject, subject);
    }
    return subject;
}

// A call that was seen before needs no record built, and no system call.
static record_id begin(struct call *call)
{
    const struct hook *hook = call->binding->hook;
    call->subject = argument(call, hook->subject);
    call->symbol = pointer_argument(call, hook->symbol);
    call->path = pointer_argument(call, hook->path);
    call->code = pointer_argument(call, hook->code);
    call->size = argument(call, hook->size);
    if (hook->prepare)
        hook->prepare(call);

    record_id subject = find_subject(call);
    if (call->symbol || call->path || call->code || call->options)
        return write_call(call, subject);

    uint64_t key = mix(mix(mix(CALL, (word)hook), subject), this_process());
    record_id id = (record_id)recall(key);
    if (!id) {
        id = write_call(call, subject);
        remember(key, id);
    }
    return id;
}

__attribute__((noinline)) static void write_result(const struct call *call)
{
    struct record record;
    start_record(&record, "result");
    add_number(&record, "call", call->id);
    add_number(&record, "status", call->status);
    add_number(&record, "failures", failure_count);
    if (call->status && call->code)
        add_failed_code(&record, call->code, call->size);
    if (call->status && call->binding->hook->explain)
        call->binding->hook->explain(call, &record);
    write_record(&record);

    if (call->status) {
        __sync_fetch_and_add(&failure_count, 1);
        count_failure();
    }
}

// Changes whenever a launch that has worked would have to be recorded again.
static uint64_t era(void)
{
    return (uint32_t)(failure_count + renamings + this_process());
}

static void finish(struct call *call, word returned)
{
    const struct hook *hook = call->binding->hook;
    const int32_t *status = pointer_argument(call, hook->status);
    call->status = status ? *status : (int32_t)returned;
    if (hook->has_no_status || (call->status > 0 && call->binding->api->has_positive_successes))
        call->status = 0;

    uint64_t key = mix(mix(RESULT, call->id), (uint32_t)call->status);
    uint64_t occasion = call->status ? 1 : failure_count + 1;
    if (recall(key) != occasion) {
        remember(key, occasion);
        write_result(call);
    }
    if (call->status)
        return;

    if (hook->subject && hook->subject <= 2 && strcmp(hook->step, "launch") == 0)
        remember(mix((word)hook + REPEAT, call->subject), era() << 32 | call->id);
    const word *result = pointer_argument(call, hook->result);
    if (hook->status || result)
        name_handle(result ? *result : returned, call->id);
    if (hook->after_success)
        hook->after_success(call);
}

word record_call(struct call *call)
{
    if (is_inside)
        return pass_on(call);
    is_inside = true;

    // OpenCL lets a caller do without the status.
    int32_t status = 0;
    unsigned position = call->binding->hook->status;
    if (position && !argument(call, position))
        call->arguments[position - 1] = (word)&status;

    int saved_errno = errno;
    call->id = begin(call);
    errno = saved_errno;

    uint64_t *slot = enter_call(call->id);
    word returned = pass_on(call);
    leave_call(slot);

    saved_errno = errno;
    finish(call, returned);
    errno = saved_errno;

    is_inside = false;
    return returned;
}

uint64_t *enter_repeat(const struct hook *hook, word kernel)
{
    if (!hook->step || is_inside)
        return NULL;
    uint64_t known = recall(mix((word)hook + REPEAT, kernel));
    if (!known || known >> 32 != era())
        return NULL;

    uint64_t *slot = enter_call((record_id)known);
    is_inside = slot;
    return slot;
}

void leave_repeat(uint64_t *slot)
{
    leave_call(slot);
    is_inside = false;
}

word record_failed_repeat(struct call *call, word status)
{
    int saved_errno = errno;
    is_inside = true;
    call->id = begin(call);
    finish(call, status);
    is_inside = false;
    errno = saved_errno;
    return status;
}

word record_as(const struct call *call, const struct hook *hook)
{
    struct binding binding = {call->binding->api, hook, call->binding->function};
    struct call described = {.binding = &binding, .caller = call->caller};
    memcpy(described.arguments, call->arguments, sizeof described.arguments);
    return record_call(&described);
}
