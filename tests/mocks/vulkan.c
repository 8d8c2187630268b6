// A Vulkan loader with one GPU that takes any shader, and a validation layer.
// With MOCK_FAULT=object, the layer objects to each pipeline. With MOCK_FAULT=divide, the driver crashes on each.
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VERSION_1_1 (1 << 22 | 1 << 12)
#define COMPUTE_QUEUE 2

// The starts of Vulkan's structures.
struct properties { uint32_t api, driver, vendor, device, type; char name[256]; uint8_t uuid[16]; uint32_t limits[126]; };
struct message { int type; void *next; uint32_t flags; const char *rule; int number; const char *text; };
struct messenger { int type; void *next; uint32_t flags, severity, kind; int (*report)(int, int, struct message *, void *); };

static int (*report)(int, int, struct message *, void *);
static int object;

static int succeed(void) { return 0; }
static int version(uint32_t *version) { *version = VERSION_1_1; return 0; }
static int create_instance(void *info, void *allocator, void **made) { *made = &object; return 0; }
static int create(void *owner, void *info, void *allocator, void **made) { *made = &object; return 0; }
static int no_extensions(void *gpu, char *layer, uint32_t *count, void *list) { *count = 0; return 0; }

static int layers(uint32_t *count, char *name) {
    *count = 1;
    if (name) strcpy(name, "VK_LAYER_KHRONOS_validation");
    return 0;
}

static int gpus(void *instance, uint32_t *count, void **list) {
    *count = 1;
    if (list) *list = &object;
    return 0;
}

static void queues(void *gpu, uint32_t *count, uint32_t *flags) {
    *count = 1;
    if (flags) *flags = COMPUTE_QUEUE;
}

static void describe(void *gpu, struct properties *out) {
    *out = (struct properties){.api = VERSION_1_1, .type = 2, .name = "Mock"};
    for (int index = 0; index < 126; index++) out->limits[index] = 1 << 16;
}

static int listen(void *instance, struct messenger *info, void *allocator, void **made) {
    report = info->report;
    return 0;
}

static int create_pipelines(void *device, void *cache, uint32_t count, void *infos, void *allocator, void **made) {
    const char *fault = getenv("MOCK_FAULT");
    struct message message = {.rule = "VUID-Mock-00001", .text = "Object 0 | the shader breaks a rule. The Vulkan spec states: no."};
    if (fault && !strcmp(fault, "object")) report(0, 0, &message, NULL);
    if (fault && !strcmp(fault, "divide")) raise(SIGFPE);
    *made = &object;
    return 0;
}

void *vkGetInstanceProcAddr(void *owner, const char *name) {
    const struct { const char *name; void *function; } functions[] = {
        {"vkGetDeviceProcAddr", vkGetInstanceProcAddr},
        {"vkEnumerateInstanceVersion", version},
        {"vkEnumerateInstanceLayerProperties", layers},
        {"vkCreateInstance", create_instance},
        {"vkCreateDebugUtilsMessengerEXT", listen},
        {"vkEnumeratePhysicalDevices", gpus},
        {"vkGetPhysicalDeviceProperties", describe},
        {"vkEnumerateDeviceExtensionProperties", no_extensions},
        {"vkGetPhysicalDeviceQueueFamilyProperties", queues},
        {"vkCreateComputePipelines", create_pipelines},
    };
    for (size_t index = 0; index < sizeof functions / sizeof *functions; index++)
        if (!strcmp(name, functions[index].name)) return functions[index].function;
    return strncmp(name, "vkCreate", strlen("vkCreate")) ? (void *)succeed : (void *)create;
}
