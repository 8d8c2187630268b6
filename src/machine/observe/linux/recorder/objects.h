// The program and its libraries, as the dynamic linker has mapped them.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "log.h"

typedef struct dl_phdr_info object;

// Finds the object that `address` is in.
bool find_object(const void *address, object *found);
// The segment of the object that `address` is in, or null.
const Elf64_Phdr *segment_at(const object *object, const void *address);
// Adds the path of the object that `address` is in, if there is one.
void add_object(struct record *record, const char *key, const void *address);

// The value of an entry of the dynamic section, or 0.
uintptr_t dynamic_value(const object *object, int64_t tag);
// The same for an entry that is an address.
void *dynamic_table(const object *object, int64_t tag);

// The object's exported symbols.
struct exports {
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash, *hash;
};

struct exports exports_of(const object *object);
// Finds the versions of the function `name`. Returns how many there are, at most `room`.
size_t find_functions(const struct exports *exports, const char *name, Elf64_Sym **found,
                      size_t room);

// Stores a word in the object, even where that is read-only.
bool overwrite(const object *object, uintptr_t *place, uintptr_t value);
