// The recorder is a library that `kcheck run` preloads into each process of a program. It hooks
// the functions of the GPU runtimes, and writes their calls to a log. It judges nothing.
//
// It must not change what the program does. So it prints nothing, keeps no descriptor, takes no
// lock, starts no thread, handles no signal, and leaves `errno` as it finds it.
#include <errno.h>

#include "children.h"
#include "hooks.h"
#include "install.h"
#include "objects.h"

#define EXPORTED __attribute__((visibility("default")))

static object recorder;
static bool is_recording;

// The start-up code of every library calls this function if some other library defines it; it
// exists for gprof. That is after the library is linked, and before its constructors run.
EXPORTED void __gmon_start__(void)
{
    int saved_errno = errno;
    if (!recorder.dlpi_name && find_object(&recorder, &recorder))
        is_recording = open_log(recorder.dlpi_name);
    if (is_recording)
        hook_new_objects();
    errno = saved_errno;
}

// AddressSanitizer ends a program in which another library comes before its own.
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

// In a program built for gprof, the name above is the program's own function.
static void catch_up(void) __attribute__((alias("__gmon_start__")));

__attribute__((constructor)) static void start(void)
{
    catch_up();
    if (recorder.dlpi_name)
        hide_from_environment(recorder.dlpi_name);
}

// Another thread may be in a call as the process exits. That call is not what ended it.
__attribute__((destructor)) static void finish(void)
{
    if (!is_recording || is_inside_call())
        return;
    struct record record;
    start_record(&record, "exit");
    write_record(&record);
}
