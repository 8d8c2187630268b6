// Hooks on the dynamic linker's own functions.
#pragma once

// Records that a library or a program was asked for. If it never shows up among the loaded ones,
// it could not be opened, or one of its libraries is missing.
void record_request(const char *name, const void *caller);
