#include "code_size.h"

#include <elf.h>
#include <stdint.h>
#include <string.h>

#include "memory.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

enum { MAX_TEXT = 256 << 20, MAX_BUNDLE_ENTRIES = 1024, MAX_UNSTATED = 16 << 20 };

// A little-endian number, or 0 if it cannot be read.
static uint64_t number_at(const char *code, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    read_memory(&number, code + offset, size);
    return number;
}

static bool starts_with(const char *code, const char *magic)
{
    char start[sizeof BUNDLE_MAGIC];
    return read_memory(start, code, strlen(magic)) && memcmp(start, magic, strlen(magic)) == 0;
}

static uint64_t larger(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

static uint64_t elf_size(const char *code)
{
    Elf64_Ehdr header;
    if (!read_memory(&header, code, sizeof header))
        return sizeof header;

    uint64_t size = larger(sizeof header, header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    size = larger(size, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
    if (header.e_machine == EM_CUDA)
        return size; // A cubin ends with one of its tables, and may have thousands of sections.

    Elf64_Shdr section;
    for (size_t index = 0; index < header.e_shnum; index++) {
        if (!read_memory(&section, code + header.e_shoff + index * sizeof section, sizeof section))
            break;
        if (section.sh_type != SHT_NOBITS && section.sh_size < MAX_TEXT &&
            section.sh_offset < MAX_TEXT)
            size = larger(size, section.sh_offset + section.sh_size);
    }
    return size;
}

// After the magic and a count, each entry has an offset, a size, and its name with a length.
static uint64_t bundle_size(const char *code)
{
    uint64_t count = number_at(code, strlen(BUNDLE_MAGIC), 8);
    uint64_t entry = strlen(BUNDLE_MAGIC) + 8, size = entry;
    for (uint64_t index = 0; index < count && index < MAX_BUNDLE_ENTRIES; index++) {
        size = larger(size, number_at(code, entry, 8) + number_at(code, entry + 8, 8));
        entry += 24 + number_at(code, entry + 16, 8);
    }
    return larger(size, entry);
}

static uint64_t compressed_bundle_size(const char *code)
{
    uint64_t version = number_at(code, 4, 2);
    if (version > 1)
        return number_at(code, 8, version == 2 ? 4 : 8);

    // Version 1 states only the unpacked size, which is the larger.
    uint64_t unpacked = number_at(code, 8, 4);
    return unpacked < MAX_UNSTATED ? unpacked : MAX_UNSTATED;
}

size_t code_size(const void *code)
{
    if (starts_with(code, ELFMAG))
        return elf_size(code);
    if (starts_with(code, "\x50\xed\x55\xba")) // a fatbin: the sizes of its header and its entries
        return number_at(code, 6, 2) + number_at(code, 8, 8);
    if (starts_with(code, BUNDLE_MAGIC))
        return bundle_size(code);
    if (starts_with(code, "CCOB"))
        return compressed_bundle_size(code);
    return readable_text(code, MAX_TEXT);
}
