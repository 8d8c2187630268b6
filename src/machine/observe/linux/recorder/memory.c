#include "memory.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

// The kernel reads the signal set before it looks at the operation, which is none that exists. So
// the call changes nothing, and no sandbox forbids it.
static bool is_readable_page(uintptr_t address)
{
    uintptr_t page = address - address % SMALLEST_PAGE;
    if (!page)
        return false;
    syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t));
    return errno != EFAULT;
}

static size_t rest_of_page(uintptr_t address, size_t limit)
{
    size_t rest = SMALLEST_PAGE - address % SMALLEST_PAGE;
    return rest < limit ? rest : limit;
}

size_t readable_size(const void *start, size_t size)
{
    size_t done = 0;
    while (done < size && is_readable_page((uintptr_t)start + done))
        done += rest_of_page((uintptr_t)start + done, size - done);
    return done;
}

size_t readable_text(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && is_readable_page((uintptr_t)text + length)) {
        size_t end = length + rest_of_page((uintptr_t)text + length, limit - length);
        while (length < end && text[length])
            length++;
        if (length < end)
            break;
    }
    return length;
}

bool read_memory(void *to, const void *from, size_t size)
{
    if (readable_size(from, size) < size)
        return false;
    // A sanitizer's `memcpy` would end the program for reading past the end of a damaged module.
    for (size_t index = 0; index < size; index++)
        ((char *)to)[index] = ((const volatile char *)from)[index];
    return true;
}

void *map_memory(size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}
