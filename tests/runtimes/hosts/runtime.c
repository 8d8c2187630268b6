/* A runtime that prints what is registered with it, and the little of a C library that the host
 * code needs. */

#ifdef _WIN32
void *GetStdHandle(int which);
int WriteFile(void *file, const char *text, unsigned size, unsigned *written, void *overlapped);

static void put(char letter)
{
    enum { STANDARD_OUTPUT = -11 };
    unsigned written = 0;
    WriteFile(GetStdHandle(STANDARD_OUTPUT), &letter, 1, &written, 0);
}
#else
static void put(char letter)
{
    enum { STANDARD_OUTPUT = 1, WRITE = 64 };
    register long file __asm__("x0") = STANDARD_OUTPUT;
    register const char *text __asm__("x1") = &letter;
    register long size __asm__("x2") = 1;
    register long call __asm__("x8") = WRITE;
    __asm__ volatile("svc 0" : "+r"(file) : "r"(text), "r"(size), "r"(call) : "memory");
}
#endif

static void put_word(const char *word, char end)
{
    while (*word) {
        put(*word++);
    }
    put(end);
}

static void report(const char *kind, const char *name)
{
    put_word(kind, ' ');
    put_word(name, '\n');
}

void *__hipRegisterFatBinary(void *wrapper)
{
    report("bundle", "");
    return wrapper;
}

void __hipRegisterFunction(void *module, void *handle, const char *symbol, const char *name)
{
    (void)module, (void)handle, (void)symbol;
    report("kernel", name);
}

void __hipRegisterVar(void *module, void *handle, const char *symbol, const char *name,
                      int is_extern, __SIZE_TYPE__ size, int is_constant)
{
    (void)module, (void)handle, (void)symbol, (void)is_extern, (void)size;
    report(is_constant ? "constant" : "global", name);
}

void __hipUnregisterFatBinary(void)
{
}
int __hipPopCallConfiguration(void)
{
    return 0;
}
int hipLaunchKernel(void)
{
    return 0;
}
int atexit(void)
{
    return 0;
}
