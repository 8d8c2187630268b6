// CUDA's and HIP's loaders take no length, so it has to be read from the bytes.
#pragma once

#include <stddef.h>

// The size that the code states, which is too large if it was cut short. Bytes in no known form
// count up to their first zero, as text would.
size_t code_size(const void *code);
