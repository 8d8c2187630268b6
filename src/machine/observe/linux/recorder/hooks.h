// A hook says what to do when the program calls one function of a library.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "log.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

// Every hooked function takes only integers and pointers. On x86-64 and AArch64 each of those
// fills one word, and a callee ignores the words that it does not expect. So one function type
// can stand for them all, and passes on even a later version's arguments unchanged.
typedef uintptr_t word;
enum { MAX_ARGUMENTS = 14 };

struct call;

// Arguments are counted from 1, as in the vendors' manuals. A position of 0 means "none".
struct hook {
    const char *name;
    // What the log calls this kind of call. Hooks with a step are recorded by `record_call`.
    const char *step;

    uint8_t subject; // the handle of the module or kernel that it acts on
    uint8_t symbol;  // the name that it looks up
    uint8_t path;    // the file that it loads
    uint8_t code;    // the bytes that it loads
    uint8_t size;    // their length
    uint8_t result;  // where it stores the handle that it makes
    uint8_t status;  // where it stores its status, if it returns the handle instead
    bool has_no_status;

    // Fills in what the positions cannot say, before the call.
    void (*prepare)(struct call *);
    // Adds to the record of a failure.
    void (*explain)(const struct call *, struct record *);
    void (*after_success)(const struct call *);

    // Makes the call, for a hook that has no step.
    word (*intercept)(struct call *);
    // Takes the function's place, for one that cannot be passed on as words.
    void (*replacement)(void);
};

// The hooks of one API.
struct api {
    const char *name;
    const struct hook *hooks;
    size_t count;
    // Only libraries whose file name starts with one of these are hooked. With none, all are.
    const char *libraries[3];
    // Statuses above 0 are no failures.
    bool has_positive_successes;
    // Finds the record of a handle that no recorded call has made.
    record_id (*find_subject)(word handle);
};

// One library's copy of a hooked function.
struct binding {
    const struct api *api;
    const struct hook *hook;
    word function;
};

struct call {
    const struct binding *binding;
    const void *caller;
    word arguments[MAX_ARGUMENTS];

    word subject;
    const char *symbol;
    const char *path;
    const void *code;
    size_t size; // 0 if only the bytes can tell
    const char *const *options;
    size_t option_count;

    record_id id;
    int32_t status;
};

extern const struct api cuda_api, nvrtc_api, hip_api, hiprtc_api, hsa_api, level_zero_api;
extern const struct api opencl_api, vulkan_api;
extern const struct api children_api, files_api, linker_api, error_output_api;

static inline word argument(const struct call *call, unsigned position)
{
    return position ? call->arguments[position - 1] : 0;
}

static inline void *pointer_argument(const struct call *call, unsigned position)
{
    return (void *)argument(call, position);
}

// thunks.c

// Returns what to call in place of `function`, or `function` itself if there is no room for more.
word bind_hook(const struct api *api, const struct hook *hook, word function);
// Binds a function that a `GetProcAddress` has returned, if `api` has a hook of that name.
word bind_by_name(const struct api *api, const char *name, word function);
// The function that `address` stands in for, or else `address`.
word unbound(word address);
// Calls the hooked function with the call's arguments.
word pass_on(const struct call *call);

// calls.c

word record_call(struct call *call);
// Records an intercepted call as `hook` describes it.
word record_as(const struct call *call, const struct hook *hook);
// If that launch has worked before and nothing has changed since, shows it as in progress and
// returns its slot. The caller then makes the call itself.
uint64_t *enter_repeat(const struct hook *hook, word kernel);
void leave_repeat(uint64_t *slot);
word record_failed_repeat(struct call *call, word status);
bool is_inside_call(void);
bool has_started(const struct api *api);
// Later calls that are given `handle` will refer to that record.
void name_handle(word handle, record_id id);
// Finds another function of the library that `call` went to. Returns 0 if it has none.
word sibling(const struct call *call, const char *name);
// Adds a field such as `block=256 1 1`.
void add_extent(struct record *record, const char *key, uint32_t x, uint32_t y, uint32_t z);
