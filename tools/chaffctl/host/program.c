#include "tools/chaffctl/host/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns an errno. */
static int run(const char *const *words, int in, int out, int complaints, int *status)
{
    /* POSIX leaves out the const, but promises to change nothing. */
    union {
        const char *const *given;
        char *const *plain;
    } argv = { words };
    char fallback[PATH_MAX];
    snprintf(fallback, sizeof fallback, "/usr/sbin/%s", words[0]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    pid_t child;
    int problem = posix_spawnp(&child, words[0], &actions, NULL, argv.plain, environ);
    if (problem == ENOENT)
        problem = posix_spawn(&child, fallback, &actions, NULL, argv.plain, environ);
    posix_spawn_file_actions_destroy(&actions);
    return problem == 0 && waitpid(child, status, 0) < 0 ? errno : problem;
}

static void drain(int fd, struct buf *out)
{
    if (fd < 0)
        return;
    char block[BUFSIZ];
    lseek(fd, 0, SEEK_SET);
    for (ssize_t len; (len = read(fd, block, sizeof block)) > 0;)
        buf_add(out, block, (size_t)len);
    close(fd);
}

/* A pipe, since Dovecot's programs cannot wait for input on a file. */
static int open_input(struct span input)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    errno = E2BIG;
    bool written = input.len == 0 || (input.len <= PIPE_BUF &&
                                      write(ends[1], input.data, input.len) == (ssize_t)input.len);
    close(ends[1]);
    if (!written)
        close(ends[0]);
    return written ? ends[0] : -1;
}

bool program_run(const char *const *words, struct program_io *io, struct error *err)
{
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    int input = open_input(io->in), status = 0;
    int problem =
        input < 0 || output < 0 || errors < 0 ? errno : run(words, input, output, errors, &status);
    if (input >= 0)
        close(input);
    drain(output, &io->out);
    drain(errors, &io->complaints);
    io->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    struct span said = span_trim(buf_span(&io->complaints));

    bool ok = false;
    if (problem == ENOENT)
        error_format(err, ERROR_MISSING, "%s is not installed", words[0]);
    else if (problem != 0)
        error_format(err, ERROR_UNAVAILABLE, "cannot run %s: %s", words[0], strerror(problem));
    else if (status != 0)
        error_format(err, ERROR_INVALID, "%s failed: %.*s", words[0], (int)said.len,
                     said.len > 0 ? said.data : "");
    else
        ok = !io->out.failed || error_no_memory(err);
    return ok;
}

void program_io_free(struct program_io *io)
{
    buf_free(&io->out);
    buf_free(&io->complaints);
}

bool program_output(const char *const *words, struct buf *out, struct error *err)
{
    struct program_io io = { .out = *out };
    bool ok = program_run(words, &io, err);
    *out = io.out;
    buf_free(&io.complaints);
    return ok;
}

static bool is_separator(char c)
{
    return c == ',' || ascii_is_space(c);
}

bool words_next(struct span *list, struct span *item)
{
    while (list->len > 0 && is_separator(list->data[0]))
        span_take(list, 1);
    if (list->len == 0)
        return false;
    size_t len = 0;
    for (int depth = 0; len < list->len && (depth > 0 || !is_separator(list->data[len])); len++)
        depth += (list->data[len] == '{') - (list->data[len] == '}');
    *item = span_take(list, len);
    return true;
}

bool words_have(const char *list, const char *word)
{
    for (struct span rest = span_of(list), item; words_next(&rest, &item);)
        if (span_is(item, word))
            return true;
    return false;
}

struct span words_value(const char *list, const char *name, struct span otherwise)
{
    for (struct span rest = span_of(list), item; words_next(&rest, &item);)
        if (span_is(span_cut(&item, '='), name))
            otherwise = item;
    return otherwise;
}
