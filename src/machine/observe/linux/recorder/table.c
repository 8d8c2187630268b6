#include "table.h"

#include <string.h>

enum { ROW_COUNT = 1 << 17, MAX_PROBES = 16 };

struct row {
    uint64_t key, value;
};

static struct row rows[ROW_COUNT];

uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    const char *next = bytes;
    for (; size >= sizeof hash; size -= sizeof hash, next += sizeof hash) {
        uint64_t piece;
        memcpy(&piece, next, sizeof piece);
        hash = mix(hash, piece);
    }

    uint64_t rest = 0;
    memcpy(&rest, next, size);
    return mix(hash, rest);
}

void remember(uint64_t key, uint64_t value)
{
    for (uint64_t step = 0; step < MAX_PROBES; step++) {
        struct row *row = &rows[(key + step) % ROW_COUNT];
        uint64_t earlier = __sync_val_compare_and_swap(&row->key, 0, key);
        if (!earlier || earlier == key) {
            __atomic_store_n(&row->value, value, __ATOMIC_RELEASE);
            return;
        }
    }

    struct row *victim = &rows[key % ROW_COUNT];
    __atomic_store_n(&victim->value, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&victim->key, key, __ATOMIC_RELEASE);
    __atomic_store_n(&victim->value, value, __ATOMIC_RELEASE);
}

uint64_t recall(uint64_t key)
{
    for (uint64_t step = 0; step < MAX_PROBES; step++) {
        struct row *row = &rows[(key + step) % ROW_COUNT];
        uint64_t found = __atomic_load_n(&row->key, __ATOMIC_ACQUIRE);
        if (found == key)
            return __atomic_load_n(&row->value, __ATOMIC_ACQUIRE);
        if (!found)
            break;
    }
    return 0;
}
