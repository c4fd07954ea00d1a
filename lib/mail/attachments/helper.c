#include "mail/attachments/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "mail/attachments/answer.h"
#include "mail/bounds.h"

#define HELPER_NAME "chaffd-extract"

const char *const extraction_names[EXTRACTION_COUNT] = { "read",   "unreadable", "too_large",
                                                         "busy",   "timeout",    "crashed",
                                                         "missing" };

static _Atomic int64_t counts[DOCUMENT_FORMAT_COUNT][EXTRACTION_COUNT];
static atomic_bool stopped;
static char program[PATH_MAX + sizeof HELPER_NAME];
static sem_t places; /* for helpers that run at once */

void helper_stop(void)
{
    stopped = true;
}

void extraction_note(enum file_format format, enum extraction outcome)
{
    bool is_first = counts[format][outcome]++ == 0;
    if (outcome == EXTRACTION_TIMEOUT || outcome == EXTRACTION_CRASHED ||
        (outcome == EXTRACTION_MISSING && is_first))
        log_event(LOG_LEVEL_WARNING, "attachment_unread", "format=%s cause=%s helper=%s",
                  format_name(format), extraction_names[outcome], program);
}

int64_t extraction_count(enum file_format format, enum extraction outcome)
{
    return counts[format][outcome];
}

static void prepare(void)
{
    sem_init(&places, 0, LIMIT_HELPERS);
    char *slash = readlink("/proc/self/exe", program, PATH_MAX) > 0 ? strrchr(program, '/') : NULL;
    if (slash != NULL)
        memcpy(slash + 1, HELPER_NAME, sizeof HELPER_NAME);
    if (slash == NULL || access(program, X_OK) != 0)
        snprintf(program, sizeof program, "%s/%s", CHAFFD_HELPER_FOLDER, HELPER_NAME);
}

static bool take_place(double deadline)
{
    struct timespec until;
    double left = deadline - when_monotonic(), seconds;
    if (left <= 0 || stopped)
        return false;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec = (long)(modf(left + (double)until.tv_nsec / 1e9, &seconds) * 1e9);
    until.tv_sec += (time_t)seconds;
    return sem_timedwait(&places, &until) == 0;
}

/* Gives an errno. The helper gets no environment, which may hold a database's password. */
static int spawn(enum file_format format, int input, int output, pid_t *child)
{
    char name[16], *const argv[] = { program, name, NULL }, *const no_environment[] = { NULL };
    snprintf(name, sizeof name, "%s", format_name(format));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int problem = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
                          posix_spawn_file_actions_adddup2(&actions, output, ANSWER_FD) ||
                          posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null",
                                                           O_WRONLY, 0) ||
                          posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO)
                      ? ENOMEM
                      : posix_spawn(child, program, &actions, NULL, argv, no_environment);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

/* Reads until the pipe closes, as it does when the helper ends. False if time runs out first. */
static bool receive(int fd, double deadline, struct buf *answer)
{
    for (double left; (left = deadline - when_monotonic()) > 0;) {
        char chunk[16 * 1024];
        if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, (int)ceil(left * 1000)) <= 0)
            continue;
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got <= 0 || answer->len + (size_t)got > ANSWER_SIZE)
            return true;
        buf_add(answer, chunk, (size_t)got);
    }
    return false;
}

/* One that has closed the pipe may still run. One that has exited keeps its status. */
static enum extraction end_child(pid_t child)
{
    int status;
    kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return EXTRACTION_CRASHED;
    switch (WIFEXITED(status) ? WEXITSTATUS(status) : -1) {
    case 0:
        return EXTRACTION_READ;
    case EXIT_UNREADABLE:
        return EXTRACTION_UNREADABLE;
    case EXIT_CANNOT_RUN:
        return EXTRACTION_MISSING;
    default:
        return EXTRACTION_CRASHED;
    }
}

static enum extraction run(enum file_format format, int input, double deadline, struct buf *answer)
{
    int ends[2];
    pid_t child;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return EXTRACTION_BUSY;
    int problem = spawn(format, input, ends[1], &child);
    close(ends[1]);
    enum extraction outcome =
        problem == ENOMEM || problem == EAGAIN ? EXTRACTION_BUSY : EXTRACTION_MISSING;
    if (problem == 0) {
        double own_end = when_monotonic() + LIMIT_DOCUMENT_MS / 1e3;
        bool ended = receive(ends[0], fmin(deadline, own_end), answer);
        outcome = end_child(child);
        if (!ended)
            outcome = own_end <= deadline ? EXTRACTION_TIMEOUT : EXTRACTION_BUSY;
    }
    close(ends[0]);
    return outcome;
}

enum extraction helper_extract(enum file_format format, struct span file, double deadline,
                               struct buf *answer)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    if (!take_place(deadline))
        return EXTRACTION_BUSY;
    enum extraction outcome = EXTRACTION_BUSY;
    int input = memfd_create("document", MFD_CLOEXEC);
    if (input >= 0) {
        if (pwrite(input, file.data, file.len, 0) == (ssize_t)file.len)
            outcome = run(format, input, deadline, answer);
        close(input);
    }
    sem_post(&places);
    return outcome;
}
