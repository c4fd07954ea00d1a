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
static int run(const char *const *words, int out, int complaints, int *status)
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
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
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

bool program_output(const char *const *words, struct buf *out, struct error *err)
{
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    int status = 0,
        problem = output < 0 || errors < 0 ? errno : run(words, output, errors, &status);
    struct buf complaint = { 0 };
    drain(output, out);
    drain(errors, &complaint);
    struct span said = span_trim(buf_span(&complaint));

    bool ok = false;
    if (problem == ENOENT)
        error_format(err, ERROR_MISSING, "%s is not installed", words[0]);
    else if (problem != 0)
        error_format(err, ERROR_UNAVAILABLE, "cannot run %s: %s", words[0], strerror(problem));
    else if (status != 0)
        error_format(err, ERROR_INVALID, "%s failed: %.*s", words[0], (int)said.len,
                     said.len > 0 ? said.data : "");
    else
        ok = !out->failed || error_no_memory(err);
    buf_free(&complaint);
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
