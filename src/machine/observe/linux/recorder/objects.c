#include "objects.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

const Elf64_Phdr *segment_at(const object *object, const void *address)
{
    for (size_t index = 0; index < object->dlpi_phnum; index++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[index];
        uintptr_t offset = (uintptr_t)address - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz)
            return segment;
    }
    return NULL;
}

static const Elf64_Phdr *segment_of_type(const object *object, uint32_t type)
{
    for (size_t index = 0; index < object->dlpi_phnum; index++)
        if (object->dlpi_phdr[index].p_type == type)
            return &object->dlpi_phdr[index];
    return NULL;
}

struct search {
    const void *address;
    object *found;
};

static int try_object(object *candidate, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!segment_at(candidate, search->address))
        return false;
    *search->found = *candidate;
    return true;
}

bool find_object(const void *address, object *found)
{
    struct search search = {address, found};
    return dl_iterate_phdr(try_object, &search);
}

// The program itself has an empty name. A relative name is the one in the library's own record.
void add_object(struct record *record, const char *key, const void *address)
{
    object found;
    if (find_object(address, &found))
        add_text(record, key, found.dlpi_name);
}

uintptr_t dynamic_value(const object *object, int64_t tag)
{
    const Elf64_Phdr *segment = segment_of_type(object, PT_DYNAMIC);
    if (!segment)
        return 0;
    const Elf64_Dyn *entry = (const Elf64_Dyn *)(object->dlpi_addr + segment->p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// glibc adds the object's base to these entries, unless the section is read-only.
void *dynamic_table(const object *object, int64_t tag)
{
    uintptr_t address = dynamic_value(object, tag);
    if (address && !segment_at(object, (void *)address))
        address += object->dlpi_addr;
    return (void *)address;
}

struct exports exports_of(const object *object)
{
    return (struct exports){
        .symbols = dynamic_table(object, DT_SYMTAB),
        .names = dynamic_table(object, DT_STRTAB),
        .gnu_hash = dynamic_table(object, DT_GNU_HASH),
        .hash = dynamic_table(object, DT_HASH),
    };
}

// The first symbol of the hash chain that `name` would be in. 0 ends a chain.
static uint32_t first_in_chain(const struct exports *exports, const char *name)
{
    if (exports->gnu_hash) {
        uint32_t hash = 5381;
        for (; *name; name++)
            hash = hash * 33 + (uint8_t)*name;
        uint32_t bucket_count = exports->gnu_hash[0], filter_words = exports->gnu_hash[2];
        const uint32_t *buckets = exports->gnu_hash + 4 + (size_t)2 * filter_words;
        return bucket_count ? buckets[hash % bucket_count] : 0;
    }

    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (uint8_t)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return exports->hash && exports->hash[0] ? exports->hash[2 + hash % exports->hash[0]] : 0;
}

static uint32_t next_in_chain(const struct exports *exports, uint32_t index)
{
    const uint32_t *header = exports->gnu_hash;
    if (!header)
        return exports->hash[2 + exports->hash[0] + index];

    const uint32_t *chains = header + 4 + (size_t)2 * header[2] + header[0];
    bool is_last = chains[index - header[1]] & 1;
    return is_last ? 0 : index + 1;
}

size_t find_functions(const struct exports *exports, const char *name, Elf64_Sym **found,
                      size_t room)
{
    size_t count = 0;
    uint32_t index = first_in_chain(exports, name);
    for (; index && count < room; index = next_in_chain(exports, index)) {
        Elf64_Sym *symbol = &exports->symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            strcmp(exports->names + symbol->st_name, name) == 0)
            found[count++] = symbol;
    }
    return count;
}

static int protection_of(const object *object, const void *address, uintptr_t page_size)
{
    // The dynamic linker protects only the whole pages of this segment.
    const Elf64_Phdr *relro = segment_of_type(object, PT_GNU_RELRO);
    if (relro) {
        uintptr_t start = object->dlpi_addr + relro->p_vaddr, page = (uintptr_t)address / page_size;
        if (page >= start / page_size && page < (start + relro->p_memsz) / page_size)
            return PROT_READ;
    }

    uint32_t flags = segment_at(object, address)->p_flags;
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

bool overwrite(const object *object, uintptr_t *place, uintptr_t value)
{
    if (!segment_at(object, place))
        return false;
    uintptr_t page_size = getauxval(AT_PAGESZ);
    void *page = (char *)place - (uintptr_t)place % page_size;
    int protection = protection_of(object, place, page_size);

    bool is_read_only = !(protection & PROT_WRITE);
    if (is_read_only && mprotect(page, page_size, protection | PROT_WRITE) != 0)
        return false;
    *place = value;
    if (is_read_only)
        mprotect(page, page_size, protection);
    return true;
}
