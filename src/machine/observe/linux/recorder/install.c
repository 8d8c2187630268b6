// A function is hooked where it is defined, by changing its address in its library's symbol table.
// From then on the dynamic linker hands out the hook, whether for a PLT, a GOT or `dlsym`, and its
// own rules still decide which library a caller gets. Only the references that it has resolved
// already have to be found and changed.
#include "install.h"

#include <string.h>

#include "hooks.h"
#include "objects.h"

enum { MAX_VERSIONS = 4, MAX_CHANGES = 512 };

static const struct api *const apis[] = {
    &cuda_api,   &nvrtc_api,  &hip_api,      &hiprtc_api, &hsa_api,    &level_zero_api,
    &opencl_api, &vulkan_api, &children_api, &files_api,  &linker_api, &error_output_api,
};

// One pass over the objects. The dynamic linker's lock keeps passes apart.
static struct {
    unsigned long long loads; // how many objects the process has ever loaded
    size_t count, first_new, index;

    struct {
        word function, hook;
    } changes[MAX_CHANGES];
    size_t change_count;
    word lowest, highest; // of the functions in `changes`
} pass;

static bool applies_to(const struct api *api, const object *object)
{
    if (api == &error_output_api && !wants_error_output())
        return false;

    const char *slash = strrchr(object->dlpi_name, '/');
    const char *name = slash ? slash + 1 : object->dlpi_name;
    for (size_t index = 0; index < COUNT(api->libraries) && api->libraries[index]; index++)
        if (strncmp(name, api->libraries[index], strlen(api->libraries[index])) == 0)
            return true;
    return !api->libraries[0];
}

static void hook_symbol(const object *object, Elf64_Sym *symbol, const struct api *api,
                        const struct hook *hook)
{
    word function = object->dlpi_addr + symbol->st_value;
    if (!segment_at(object, (void *)function))
        return; // It is hooked already.

    word stand_in = bind_hook(api, hook, function);
    if (pass.change_count == MAX_CHANGES ||
        !overwrite(object, &symbol->st_value, stand_in - object->dlpi_addr)) {
        report_gap("protected");
        return;
    }

    pass.changes[pass.change_count].function = function;
    pass.changes[pass.change_count++].hook = stand_in;
    pass.lowest = function < pass.lowest ? function : pass.lowest;
    pass.highest = function > pass.highest ? function : pass.highest;
}

static void hook_exports(const object *object)
{
    struct exports exports = exports_of(object);
    for (const struct api *const *api = apis; api < apis + COUNT(apis); api++) {
        if (!applies_to(*api, object))
            continue;
        for (const struct hook *hook = (*api)->hooks; hook < (*api)->hooks + (*api)->count;
             hook++) {
            Elf64_Sym *versions[MAX_VERSIONS];
            size_t count = find_functions(&exports, hook->name, versions, MAX_VERSIONS);
            for (size_t index = 0; index < count; index++)
                hook_symbol(object, versions[index], *api, hook);
        }
    }
}

static void record_object(const object *object)
{
    // The program has a record of its own, and the kernel's vDSO has no file.
    if (!strchr(object->dlpi_name, '/') || strstr(object->dlpi_name, "/libkcheck-recorder"))
        return;
    struct record record;
    start_record(&record, "library");
    add_text(&record, "name", object->dlpi_name);
    add_path(&record, "path", object->dlpi_name);
    write_record(&record);
}

static void redirect(const object *object, word *reference)
{
    word function;
    memcpy(&function, reference, sizeof function);
    if (function < pass.lowest || function > pass.highest)
        return;

    for (size_t index = 0; index < pass.change_count; index++) {
        if (pass.changes[index].function == function) {
            if (!overwrite(object, reference, pass.changes[index].hook))
                report_gap("protected");
            return;
        }
    }
}

static void redirect_table(const object *object, int64_t table_tag, int64_t size_tag, size_t first)
{
    const Elf64_Rela *table = dynamic_table(object, table_tag);
    size_t count = table ? dynamic_value(object, size_tag) / sizeof *table : 0;
    for (size_t index = first; index < count; index++)
        if (ELF64_R_SYM(table[index].r_info))
            redirect(object, (word *)(object->dlpi_addr + table[index].r_offset));
}

// New objects are at the end of the list.
static int count_objects(object *object, size_t size, void *new_count)
{
    (void)size;
    if (pass.count++ == 0) {
        *(size_t *)new_count = object->dlpi_adds - pass.loads;
        pass.loads = object->dlpi_adds;
    }
    return *(size_t *)new_count == 0;
}

static int hook_if_new(object *object, size_t size, void *data)
{
    (void)size, (void)data;
    if (pass.index++ >= pass.first_new) {
        record_object(object);
        hook_exports(object);
    }
    return false;
}

static int redirect_if_new(object *object, size_t size, void *data)
{
    (void)size, (void)data;
    if (pass.index++ >= pass.first_new) {
        // The relocations that name no symbol come first, and are most of them.
        redirect_table(object, DT_RELA, DT_RELASZ, dynamic_value(object, DT_RELACOUNT));
        redirect_table(object, DT_JMPREL, DT_PLTRELSZ, 0);
    }
    return false;
}

void hook_new_objects(void)
{
    size_t new_count = 0;
    pass.count = 0;
    dl_iterate_phdr(count_objects, &new_count);
    if (!new_count)
        return;

    pass.first_new = new_count < pass.count ? pass.count - new_count : 0;
    pass.index = pass.change_count = pass.highest = 0;
    pass.lowest = UINTPTR_MAX;
    dl_iterate_phdr(hook_if_new, NULL);

    pass.index = 0;
    if (pass.change_count)
        dl_iterate_phdr(redirect_if_new, NULL);
}
