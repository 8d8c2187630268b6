// A function can have many copies in one process: in two runtimes, or in the versions that a
// `GetProcAddress` hands out. Each copy gets a thunk of its own, which knows where to go on to.
#include <string.h>

#include "hooks.h"

enum { THUNK_COUNT = 512 };

#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,        \
        word l, word m, word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n

typedef word function_type(PARAMETERS);

static struct binding bindings[THUNK_COUNT];
static size_t binding_count;

// `status` is that of a repeated launch that has failed, or null if the call is yet to be made.
__attribute__((noinline)) static word make_call(PARAMETERS, const struct binding *binding,
                                                const void *caller, const word *status)
{
    struct call call = {.binding = binding, .caller = caller, .arguments = {ARGUMENTS}};
    if (status)
        return record_failed_repeat(&call, *status);
    return binding->hook->intercept ? binding->hook->intercept(&call) : record_call(&call);
}

// A launch that has worked before goes straight through. It takes only 3 µs, and each store that
// the recorder makes has to wait for the driver's last write to the GPU.
__attribute__((noinline)) static word dispatch(PARAMETERS, const struct binding *binding,
                                               const void *caller)
{
    uint64_t *slot = enter_repeat(binding->hook, binding->hook->subject == 1 ? a : b);
    if (!slot)
        return make_call(ARGUMENTS, binding, caller, NULL);

    word status = ((function_type *)binding->function)(ARGUMENTS);
    leave_repeat(slot);
    return (int32_t)status ? make_call(ARGUMENTS, binding, caller, &status) : status;
}

// Applies `macro` to each number from 0000 to 0777, which C reads as octal.
// clang-format off
#define TIMES_8(macro, n) macro(n##0) macro(n##1) macro(n##2) macro(n##3) \
                          macro(n##4) macro(n##5) macro(n##6) macro(n##7)
#define TIMES_64(macro, n) TIMES_8(macro, n##0) TIMES_8(macro, n##1) TIMES_8(macro, n##2) \
                           TIMES_8(macro, n##3) TIMES_8(macro, n##4) TIMES_8(macro, n##5) \
                           TIMES_8(macro, n##6) TIMES_8(macro, n##7)
#define TIMES_512(macro) TIMES_64(macro, 00) TIMES_64(macro, 01) TIMES_64(macro, 02) \
                         TIMES_64(macro, 03) TIMES_64(macro, 04) TIMES_64(macro, 05) \
                         TIMES_64(macro, 06) TIMES_64(macro, 07)

#define DEFINE_THUNK(number) static word thunk_##number(PARAMETERS) \
    { return dispatch(ARGUMENTS, &bindings[number], __builtin_return_address(0)); }
#define LIST_THUNK(number) thunk_##number,

TIMES_512(DEFINE_THUNK)
static function_type *const thunks[THUNK_COUNT] = {TIMES_512(LIST_THUNK)};
// clang-format on

static size_t used_bindings(void)
{
    size_t count = __atomic_load_n(&binding_count, __ATOMIC_ACQUIRE);
    return count < THUNK_COUNT ? count : THUNK_COUNT;
}

static word stand_in(size_t index)
{
    void (*replacement)(void) = bindings[index].hook->replacement;
    return replacement ? (word)replacement : (word)thunks[index];
}

word bind_hook(const struct api *api, const struct hook *hook, word function)
{
    for (size_t index = 0; index < used_bindings(); index++) {
        word bound = __atomic_load_n(&bindings[index].function, __ATOMIC_ACQUIRE);
        if (function == (word)thunks[index] || (function == bound && bindings[index].hook == hook))
            return stand_in(index);
    }

    size_t index = __sync_fetch_and_add(&binding_count, 1);
    if (index >= THUNK_COUNT) {
        report_gap("crowded");
        return function;
    }
    bindings[index].api = api;
    bindings[index].hook = hook;
    __atomic_store_n(&bindings[index].function, function, __ATOMIC_RELEASE);
    return stand_in(index);
}

word bind_by_name(const struct api *api, const char *name, word function)
{
    if (!function)
        return function;
    for (const struct hook *hook = api->hooks; hook < api->hooks + api->count; hook++)
        if (strcmp(hook->name, name) == 0)
            return bind_hook(api, hook, function);
    return function;
}

word unbound(word address)
{
    for (size_t index = 0; index < used_bindings(); index++) {
        word function = __atomic_load_n(&bindings[index].function, __ATOMIC_ACQUIRE);
        if (function && address == stand_in(index))
            return function;
    }
    return address;
}

word pass_on(const struct call *call)
{
    const word *a = call->arguments;
    return ((function_type *)call->binding->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6],
                                                      a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}
