/* Preloaded into a test's process: once armed, the n-th call that changes a file meets a fault. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KILL, INTERRUPT, DISK_FULL };
static int armed, remaining, fault;

void arm(int calls, int kind) { remaining = calls, fault = kind, armed = 1; }
int disarm(void) { armed = 0; return remaining <= 0; }

static int fails(int takes_space) {
    if (!armed || (fault == DISK_FULL && !takes_space)) return 0;
    int left = __atomic_sub_fetch(&remaining, 1, __ATOMIC_SEQ_CST);
    if (left == 0 && fault != DISK_FULL) kill(getpid(), fault == KILL ? SIGKILL : SIGINT);
    return left <= 0 && fault == DISK_FULL && (errno = ENOSPC);
}

static int is_file(int fd) { struct stat s; return fd > 2 && !fstat(fd, &s) && S_ISREG(s.st_mode); }

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
ssize_t write(int fd, const void *b, size_t n) { return is_file(fd) && fails(1) ? -1 : REAL(write)(fd, b, n); }
ssize_t pwrite(int fd, const void *b, size_t n, off_t o) { return fails(1) ? -1 : REAL(pwrite)(fd, b, n, o); }
ssize_t pwrite64(int fd, const void *b, size_t n, off64_t o) { return fails(1) ? -1 : REAL(pwrite64)(fd, b, n, o); }
size_t fwrite(const void *b, size_t s, size_t n, FILE *f) { return is_file(fileno(f)) && fails(1) ? 0 : REAL(fwrite)(b, s, n, f); }
int rename(const char *from, const char *to) { fails(0); return REAL(rename)(from, to); }
int fsync(int fd) { fails(0); return REAL(fsync)(fd); }
int unlink(const char *path) { fails(0); return REAL(unlink)(path); }
int rmdir(const char *path) { fails(0); return REAL(rmdir)(path); }
