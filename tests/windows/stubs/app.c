/*
 * A program that does what its arguments say, each with one value, in order:
 *
 *   probe DLL     opens it, and goes on whether or not that works
 *   need DLL      opens it, or else complains as Python does and fails
 *   launch DLL    opens that HIP runtime and makes it crash
 *   say TEXT      writes to standard error
 *   exit N        ends with that status
 *   child LINE    runs a command, and ends as it does if it fails
 *   daemon LINE   starts a command and goes on
 *   sleep MS      waits
 *   create FILE   makes an empty file
 *   hold FILE     keeps the file locked for a minute
 *   catch N       raises that exception, and handles it
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static HMODULE need(const char *name)
{
    HMODULE library = LoadLibraryA(name);
    if (library)
        return library;
    fprintf(stderr, "OSError: [WinError %lu] Error loading \"%s\" or one of its dependencies.\n", GetLastError(), name);
    exit(1);
}

static HANDLE start(char *line, DWORD flags)
{
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (!CreateProcessA(NULL, line, NULL, NULL, !flags, flags, NULL, NULL, &startup, &child))
        exit(2);
    return child.hProcess;
}

static void run(char *line)
{
    HANDLE child = start(line, 0);
    DWORD status;
    WaitForSingleObject(child, INFINITE);
    GetExitCodeProcess(child, &status);
    if (status)
        ExitProcess(status);
}

static void launch(const char *runtime)
{
    int (*launch_kernel)(const void *) = (void *)GetProcAddress(need(runtime), "hipLaunchKernel");
    launch_kernel(NULL);
}

static void create(const char *name, DWORD milliseconds)
{
    HANDLE file = CreateFileA(name, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        exit(3);
    Sleep(milliseconds);
}

static LONG CALLBACK carry_on(EXCEPTION_POINTERS *exception) { return EXCEPTION_CONTINUE_EXECUTION; }

static void catch_exception(DWORD code)
{
    void *handler = AddVectoredExceptionHandler(1, carry_on);
    RaiseException(code, 0, 0, NULL);
    RemoveVectoredExceptionHandler(handler);
}

static void act(const char *action, char *value)
{
    DWORD number = strtoul(value, NULL, 0);
    if (!strcmp(action, "probe"))
        LoadLibraryA(value);
    if (!strcmp(action, "need"))
        need(value);
    if (!strcmp(action, "launch"))
        launch(value);
    if (!strcmp(action, "say"))
        fprintf(stderr, "%s\n", value);
    if (!strcmp(action, "exit"))
        exit((int)number);
    if (!strcmp(action, "child"))
        run(value);
    if (!strcmp(action, "daemon"))
        start(value, DETACHED_PROCESS);
    if (!strcmp(action, "sleep"))
        Sleep(number);
    if (!strcmp(action, "create"))
        create(value, 0);
    if (!strcmp(action, "hold"))
        create(value, 60000);
    if (!strcmp(action, "catch"))
        catch_exception(number);
}

int main(int count, char **arguments)
{
    for (int i = 1; i + 1 < count; i += 2)
        act(arguments[i], arguments[i + 1]);
    return 0;
}
