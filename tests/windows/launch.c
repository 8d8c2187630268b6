/*
 * launch PROGRAM [ARG]...: runs a program, and ends with its status.
 *
 * Now and then Wine gives Linux a status of 0 for a process that ends with other threads running.
 * Windows's own record of the status is right, and this program has one thread.
 */
#include <wchar.h>
#include <windows.h>

int main(void)
{
    wchar_t *line = GetCommandLineW();
    wchar_t *end_of_name = *line == L'"' ? wcschr(line + 1, L'"') + 1 : wcschr(line, L' ');
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    DWORD status = 127;

    if (end_of_name && CreateProcessW(NULL, end_of_name + 1, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &status);
    }
    return (int)status;
}
