// The files that the program opens, as far as they may hold GPU code.
#pragma once

#include "log.h"

// Adds the files that were opened last. Bytes in memory are likely to have come from one of them.
void add_recent_files(struct record *record);
