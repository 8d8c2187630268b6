// Reads the program's memory through pointers that may be damaged, without a fault.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// How many of the `size` bytes at `start` can be read.
size_t readable_size(const void *start, size_t size);
// The length of the text, as far as it can be read, and at most `limit`.
size_t readable_text(const char *text, size_t limit);
// Copies the bytes if all of them can be read.
bool read_memory(void *to, const void *from, size_t size);

// Returns zeroed memory that costs nothing until it is used, or null. The program's own allocator
// is left alone, since the recorder may be called from inside it.
void *map_memory(size_t size);
