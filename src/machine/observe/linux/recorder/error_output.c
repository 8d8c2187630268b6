// Copies what the program writes to standard error. These hooks are used only where that is a
// terminal or the like, which kcheck can neither read back nor stand in front of unnoticed.
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hooks.h"

// It is weak since musl lacks it.
__attribute__((weak)) int __vfprintf_chk(FILE *stream, int flag, const char *format,
                                         va_list values);

static word copy_write(struct call *call)
{
    word written = pass_on(call);
    if ((int)argument(call, 1) == STDERR_FILENO && (ssize_t)written > 0)
        copy_error_output(pointer_argument(call, 2), written);
    return written;
}

static word copy_fwrite(struct call *call)
{
    word items = pass_on(call);
    if (pointer_argument(call, 4) == stderr)
        copy_error_output(pointer_argument(call, 1), items * argument(call, 2));
    return items;
}

static word copy_fputs(struct call *call)
{
    const char *text = pointer_argument(call, 1);
    if (pointer_argument(call, 2) == stderr)
        copy_error_output(text, strlen(text));
    return pass_on(call);
}

static word copy_fputc(struct call *call)
{
    char character = (char)argument(call, 1);
    if (pointer_argument(call, 2) == stderr)
        copy_error_output(&character, 1);
    return pass_on(call);
}

// On both CPUs a `va_list` is passed by its address.
__attribute__((noinline)) static void copy_formatted(const char *format, va_list *values)
{
    int saved_errno = errno;
    char text[2048];
    va_list copy;
    va_copy(copy, *values);
    if (vsnprintf(text, sizeof text, format, copy) > 0)
        copy_error_output(text, strlen(text));
    va_end(copy);
    errno = saved_errno;
}

static word copy_vfprintf(struct call *call)
{
    if (pointer_argument(call, 1) == stderr)
        copy_formatted(pointer_argument(call, 2), pointer_argument(call, 3));
    return pass_on(call);
}

static word copy_checked_vfprintf(struct call *call)
{
    if (pointer_argument(call, 1) == stderr)
        copy_formatted(pointer_argument(call, 3), pointer_argument(call, 4));
    return pass_on(call);
}

// Floating-point arguments cannot be passed on as words, so these two go through the hooks above.

static int new_fprintf(FILE *stream, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vfprintf(stream, format, values);
    va_end(values);
    return length;
}

static int new_checked_fprintf(FILE *stream, int flag, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = __vfprintf_chk(stream, flag, format, values);
    va_end(values);
    return length;
}

static const struct hook hooks[] = {
    {"write", .intercept = copy_write},
    {"fwrite", .intercept = copy_fwrite},
    {"fputs", .intercept = copy_fputs},
    {"fputc", .intercept = copy_fputc},
    {"putc", .intercept = copy_fputc},
    {"vfprintf", .intercept = copy_vfprintf},
    {"__vfprintf_chk", .intercept = copy_checked_vfprintf},
    {"fprintf", .replacement = (void (*)(void))new_fprintf},
    {"__fprintf_chk", .replacement = (void (*)(void))new_checked_fprintf},
};

const struct api error_output_api = {"libc", hooks, COUNT(hooks),
                                     .libraries = {"libc.so", "libpthread.so"}};
