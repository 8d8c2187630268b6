/* A program that only opens the library unit.dll or libunit.so. */

#ifdef _WIN32
void *LoadLibraryA(const char *name);
void ExitProcess(unsigned status);

void start(void)
{
    ExitProcess(LoadLibraryA("unit.dll") == 0);
}
#else
void start(void)
{
    enum { EXIT = 93 };
    register long status __asm__("x0") = 0;
    register long call __asm__("x8") = EXIT;
    __asm__ volatile("svc 0" : : "r"(status), "r"(call));
}
#endif
