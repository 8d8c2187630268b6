/*
 * linked [WAY]: links the driver, and makes one call that loads a module. With a WAY, a new process
 * makes the call, whose environment is cleared where that way allows it.
 *
 * With -DPLUG_IN it is a library whose constructor makes the call, and with -DHOST it opens that.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef HOST
int main(void) { return !dlopen("$ORIGIN/plug-in.so", RTLD_NOW | RTLD_DEEPBIND); }
#else

int cuInit(unsigned), cuModuleLoad(void **, const char *);

static void *call(void *unused)
{
    void *module;
    Dl_info owner;
    errno = EDOM;
    if (cuInit(0) || !cuModuleLoad(&module, "absent.cubin") || errno != EDOM)
        abort();
#ifdef __PIC__
    if (!dladdr(cuModuleLoad, &owner) || !strstr(owner.dli_fname, "calls.so"))
        abort();
#endif
    return NULL;
}

#ifdef PLUG_IN
__attribute__((constructor)) static void start(void) { call(NULL); }
#else

int main(int count, char **words)
{
    char *way = words[1], *self[] = {words[0], NULL}, *bare[] = {"cuModuleLoad=301", NULL};
    pthread_t thread;
    pid_t child;
    if (!way)
        call(NULL);
    else if (!strcmp(way, "thread"))
        pthread_create(&thread, NULL, call, NULL), pthread_join(thread, NULL);
    else if (!strcmp(way, "fork") && !fork())
        call(NULL), _exit(0);
    else if (!strcmp(way, "vfork") && !vfork())
        execve(self[0], self, bare), _exit(1);
    else if (!strcmp(way, "execv"))
        execv(self[0], self);
    else if (!strcmp(way, "execvp"))
        execvp(self[0], self);
    else if (!strcmp(way, "execle"))
        execle(self[0], self[0], NULL, bare);
    else if (!strcmp(way, "execlp"))
        execlp(self[0], self[0], NULL);
    else if (!strcmp(way, "posix_spawn"))
        posix_spawn(&child, self[0], NULL, NULL, self, bare);
    else if (!strcmp(way, "system"))
        return system(self[0]) != 0;
    else if (!strcmp(way, "popen"))
        return pclose(popen(self[0], "r")) != 0;
    wait(NULL);
    return 0;
}
#endif
#endif
