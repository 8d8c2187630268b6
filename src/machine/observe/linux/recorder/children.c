// The recorder takes itself out of the environment, and puts itself back for each new program,
// if the log is still in reach. So the program sees its own variables, and does not send the
// recorder's path to other nodes. A child with a cleared environment is recorded all the same,
// while one that outlives kcheck, or belongs to another user, starts as it would without it.
//
// These hooks may run between `vfork` and `exec`, so they use only the stack.
#include "children.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hooks.h"
#include "linker.h"
#include "memory.h"

#define PRELOAD "LD_PRELOAD="

// What may go on the stack of a thread that starts a program.
enum { MAX_VARIABLES = 8192, MAX_TEXT = 32 << 10 };

static const char *recorder_path;

static size_t count_variables(char *const *variables)
{
    size_t count = 0;
    while (variables && variables[count])
        count++;
    return count;
}

// The index of LD_PRELOAD, or `count`. Of several, the dynamic linker takes the last.
static size_t find_preload(char *const *variables, size_t count)
{
    for (size_t index = count; index > 0; index--)
        if (strncmp(variables[index - 1], PRELOAD, strlen(PRELOAD)) == 0)
            return index - 1;
    return count;
}

// The list is copied, since Go reads the original and starts its children without libc.
void hide_from_environment(const char *recorder)
{
    recorder_path = recorder;
    size_t count = count_variables(environ), index = find_preload(environ, count);
    const char *old = index < count ? environ[index] : "";
    const char *start = strstr(old, recorder);
    size_t list_size = (count + 1) * sizeof *environ;
    char **copy = start ? map_memory(list_size + strlen(old)) : NULL;
    if (!copy)
        return;

    memcpy(copy, environ, list_size);
    const char *rest = start + strlen(recorder);
    if (start[-1] == '=' && !*rest) {
        memmove(copy + index, copy + index + 1, (count - index) * sizeof *copy);
    } else {
        // One of the separators around it goes too.
        if (start[-1] == '=')
            rest++;
        else
            start--;
        copy[index] = (char *)copy + list_size;
        memcpy(mempcpy(copy[index], old, (size_t)(start - old)), rest, strlen(rest) + 1);
    }
    environ = copy;
}

static bool can_follow(bool fits_on_stack)
{
    int saved_errno = errno;
    bool can = recorder_path && fits_on_stack && can_open_log();
    if (recorder_path && !can)
        report_gap("child");
    errno = saved_errno;
    return can;
}

// Makes the call with the recorder in the environment that is its argument at `position`.
static word with_recorder(struct call *call, unsigned position)
{
    if (call->binding->hook->path)
        record_request(pointer_argument(call, call->binding->hook->path), NULL);

    char *const *variables = pointer_argument(call, position);
    size_t count = count_variables(variables), index = find_preload(variables, count);
    const char *old = index < count ? variables[index] : NULL;
    size_t old_length = old ? strlen(old) : strlen(PRELOAD);
    if (!can_follow(count < MAX_VARIABLES && old_length < MAX_TEXT) ||
        (old && strstr(old, recorder_path)))
        return pass_on(call);

    char preload[old_length + strlen(recorder_path) + 2];
    char *end = mempcpy(preload, old ? old : PRELOAD, old_length);
    if (old)
        *end++ = ':';
    memcpy(end, recorder_path, strlen(recorder_path) + 1);

    char *copy[count + 2];
    for (size_t other = 0; other < count; other++)
        copy[other] = variables[other];
    copy[count] = copy[count + 1] = NULL;
    copy[index] = preload;
    call->arguments[position - 1] = (word)copy;
    return pass_on(call);
}

static word with_third_argument(struct call *call)
{
    return with_recorder(call, 3);
}

static word with_fourth_argument(struct call *call)
{
    return with_recorder(call, 4);
}

static word with_sixth_argument(struct call *call)
{
    return with_recorder(call, 6);
}

// `system` and `popen` take no environment, so the shell is told to set the variable.
static word through_shell(struct call *call)
{
    static const char format[] = "export LD_PRELOAD=${LD_PRELOAD+\"$LD_PRELOAD\":}%s; %s";
    const char *command = pointer_argument(call, 1);
    if (!command || !can_follow(strlen(command) < MAX_TEXT))
        return pass_on(call);

    char longer[sizeof format + strlen(recorder_path) + strlen(command)];
    snprintf(longer, sizeof longer, format, recorder_path, command);
    call->arguments[0] = (word)longer;
    return pass_on(call);
}

// Inside libc, the other forms of `exec` reach the kernel without passing a hook. So each is
// written again here, in terms of one that is hooked.

static int new_execv(const char *path, char *const *arguments)
{
    return execve(path, arguments, environ);
}

static int new_execvp(const char *name, char *const *arguments)
{
    return execvpe(name, arguments, environ);
}

enum listed_form { EXECL, EXECLE, EXECLP };

static int exec_listed(enum listed_form form, const char *path, char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (char *next = first; next; next = va_arg(counted, char *))
        count++;
    va_end(counted);

    char *arguments[count];
    arguments[0] = first;
    for (size_t index = 1; index < count; index++)
        arguments[index] = va_arg(rest, char *);
    char **variables = form == EXECLE ? va_arg(rest, char **) : environ;
    return (form == EXECLP ? execvpe : execve)(path, arguments, variables);
}

#define DEFINE_LISTED(name, form)                                                                  \
    static int name(const char *path, char *first, ...)                                            \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int status = exec_listed(form, path, first, rest);                                         \
        va_end(rest);                                                                              \
        return status;                                                                             \
    }

DEFINE_LISTED(new_execl, EXECL)
DEFINE_LISTED(new_execle, EXECLE)
DEFINE_LISTED(new_execlp, EXECLP)

static const struct hook hooks[] = {
    {"execve", .path = 1, .intercept = with_third_argument},
    {"execvpe", .path = 1, .intercept = with_third_argument},
    {"fexecve", .intercept = with_third_argument},
    {"execveat", .intercept = with_fourth_argument},
    {"posix_spawn", .path = 2, .intercept = with_sixth_argument},
    {"posix_spawnp", .path = 2, .intercept = with_sixth_argument},
    {"system", .intercept = through_shell},
    {"popen", .intercept = through_shell},
    {"execv", .replacement = (void (*)(void))new_execv},
    {"execvp", .replacement = (void (*)(void))new_execvp},
    {"execl", .replacement = (void (*)(void))new_execl},
    {"execle", .replacement = (void (*)(void))new_execle},
    {"execlp", .replacement = (void (*)(void))new_execlp},
};

const struct api children_api = {"libc", hooks, COUNT(hooks), .libraries = {"libc.so"}};
