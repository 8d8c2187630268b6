// What this process has recorded already: a hash table of fixed size that needs no lock.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash * 0x9e3779b97f4a7c15U + value) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size);

// Keys are hashes. When the table is crowded, a new key pushes out an old one.
void remember(uint64_t key, uint64_t value);
// Returns 0 for a key that it does not have.
uint64_t recall(uint64_t key);
