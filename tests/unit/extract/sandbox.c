/* What the helper can still do in its sandbox. It is a plain program, as Check could not report
 * from there: its exit status is the number of the first check that fails. */
#include "tools/extract/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mail/attachments/answer.h"
#include "mail/bounds.h"

static bool is_refused(long result)
{
    return result == -1 && errno == EPERM;
}

static bool can_allocate(size_t size)
{
    void *volatile memory = malloc(size);
    bool allocated = memory != NULL;
    free(memory);
    return allocated;
}

int main(int argc, char **argv)
{
    char byte;
    struct stat status;
    pid_t self = getpid();
    int inherited = open(argv[argc - 1], O_RDONLY), output = open("/dev/null", O_WRONLY);
    inherited = fcntl(inherited, F_DUPFD, ANSWER_FD + 1);
    if (inherited < 0 || dup2(output, ANSWER_FD) < 0 || !sandbox_enter())
        return 100;
    const bool checks[] = {
        write(ANSWER_FD, "x", 1) == 1,
        can_allocate(LIMIT_HELPER_MEMORY / 2),
        !can_allocate(LIMIT_HELPER_MEMORY),
        is_refused(open(argv[0], O_RDONLY)),
        is_refused(stat(argv[0], &status)),
        is_refused(read(inherited, &byte, 1)),
        is_refused(write(STDOUT_FILENO, "x", 1)),
        is_refused((long)mmap(NULL, 1, PROT_READ, MAP_PRIVATE, inherited, 0)),
        is_refused((long)mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
        is_refused(socket(AF_INET, SOCK_STREAM, 0)),
        is_refused(socket(AF_UNIX, SOCK_STREAM, 0)),
        is_refused(kill(self, 0)),
        is_refused(fork()),
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (!checks[i])
            _exit((int)i + 1);
    _exit(0);
}
