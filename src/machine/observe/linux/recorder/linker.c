#include "linker.h"

#include <errno.h>

#include "hooks.h"
#include "objects.h"

static word real_dlopen;

__attribute__((noinline)) void record_request(const char *name, const void *caller)
{
    int saved_errno = errno;
    struct record record;
    start_record(&record, "request");
    add_text(&record, "name", name);
    add_path(&record, "path", name);
    if (caller)
        add_object(&record, "caller", caller);
    write_record(&record);
    errno = saved_errno;
}

// `dlopen` searches the RPATH of whoever its return address belongs to. So this has to end in a
// jump and not in a call, which is why the recorder is always built with optimisation.
static void *new_dlopen(const char *name, int flags)
{
    if (!real_dlopen)
        real_dlopen = unbound((word)new_dlopen);
    if (name)
        record_request(name, __builtin_return_address(0));
    return ((void *(*)(const char *, int))real_dlopen)(name, flags);
}

// Programs find a runtime's folder by asking which file one of its functions is in.
static word of_real_function(struct call *call)
{
    call->arguments[0] = unbound(call->arguments[0]);
    return pass_on(call);
}

static const struct hook hooks[] = {
    {"dlopen", .replacement = (void (*)(void))new_dlopen},
    {"dladdr", .intercept = of_real_function},
    {"dladdr1", .intercept = of_real_function},
};

const struct api linker_api = {"libc", hooks, COUNT(hooks), .libraries = {"libc.so", "libdl.so"}};
