/* What MSVC's C runtime does for a DLL: it runs the constructors between two markers. */

typedef void (*Constructor)(void);

#pragma section(".CRT$XCA", read)
#pragma section(".CRT$XCZ", read)
__declspec(allocate(".CRT$XCA")) const Constructor first[] = {0};
__declspec(allocate(".CRT$XCZ")) const Constructor last[] = {0};
/* A compiler must not take the list for the one entry that it can see. */
static const Constructor *volatile list = first;

int entry(void *library, unsigned reason)
{
    enum { PROCESS_ATTACH = 1 };
    (void)library;
    for (const Constructor *next = list; reason == PROCESS_ATTACH && next < last; next++) {
        if (*next) {
            (*next)();
        }
    }
    return 1;
}
