// The code that a program hands to a runtime from memory.
#pragma once

#include <stddef.h>

#include "log.h"

// Adds where the code is: in the file of a library, or else in a copy beside the log. A `size` of
// 0 means that the call gave none.
void add_code(struct record *record, const void *code, size_t size);
// Adds a copy of code that has failed, wherever it came from.
void add_failed_code(struct record *record, const void *code, size_t size);
