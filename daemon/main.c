#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/when.h"
#include "daemon/core/identity.h"
#include "daemon/dovecot/folder.h"
#include "daemon/http/transport/http.h"
#include "daemon/service.h"
#include "filter/filter.h"

#define EXIT_USAGE 2

/* One call, so that lines from several threads do not mix. */
static void write_line(const char *prefix, struct span line)
{
    fprintf(stderr, "%s%.*s", prefix, (int)line.len, line.data);
}

/* The journal adds the time itself, and reads a priority from the start of a line. */
static void log_to_journal(enum log_level level, struct span line)
{
    static const char *const priorities[] = {
        [LOG_LEVEL_ERROR] = "<3>", [LOG_LEVEL_WARNING] = "<4>", [LOG_LEVEL_INFO] = "<6>"
    };
    write_line(priorities[level], line);
}

static void log_with_time(enum log_level level, struct span line)
{
    (void)level;
    char now[WHEN_TEXT_SIZE], prefix[WHEN_TEXT_SIZE + sizeof "time= "];
    snprintf(prefix, sizeof prefix, "time=%s ", when_format(time(NULL), now));
    write_line(prefix, line);
}

/* Children inherit the variable, so systemd.exec(5) says to compare it with the stream. */
static bool stderr_is_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    if (journal == NULL || fstat(STDERR_FILENO, &stream) != 0)
        return false;
    char actual[48];
    snprintf(actual, sizeof actual, "%llu:%llu", (unsigned long long)stream.st_dev,
             (unsigned long long)stream.st_ino);
    return strcmp(journal, actual) == 0;
}

static void prepare_process(void)
{
    umask(077);
    heap_prepare();
    /* A client that has gone and a file at its size limit are errors to handle, not to die of. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the helper's exit status would be lost */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    log_set_sink(stderr_is_journal() ? log_to_journal : log_with_time);
}

static bool make_folders(const struct config *config, const struct identity *identity,
                         struct error *err)
{
    if (!identity_make_folders(identity, config, err) || !identity_assume(identity, err))
        return false;
    if (config->hook.spool[0] == '\0')
        return true;
    int spool = spool_folder_open(config->hook.spool, err);
    return spool >= 0 && close(spool) == 0;
}

static bool carry_out(const struct options *options, struct error *err)
{
    if (options->task == OPTIONS_HELP || options->task == OPTIONS_VERSION) {
        fputs(options->task == OPTIONS_HELP ? options_help : "chaffd " CHAFFD_VERSION "\n", stdout);
        return true;
    }
    struct config config;
    struct identity identity;
    if (!options_load(options, &config, err) || !identity_choose(&config, &identity, err))
        return false;
    if (options->task == OPTIONS_CHECK) {
        if (!filter_check_config(&config, err) || !http_check_config(&config, err))
            return false;
        puts("The settings are valid.");
        return true;
    }
    if (options->task == OPTIONS_MAKE_FOLDERS)
        return make_folders(&config, &identity, err);
    prepare_process();
    return service_run(options, &config, &identity, err);
}

int main(int argc, char **argv)
{
    struct options options;
    struct error err;
    int status = EXIT_SUCCESS;
    if (!options_parse(&options, argc, argv, &err)) {
        fprintf(stderr, "chaffd: %s; try --help\n", err.text);
        status = EXIT_USAGE;
    } else if (!carry_out(&options, &err)) {
        fprintf(stderr, "chaffd: %s\n", err.text);
        status = EXIT_FAILURE;
    }
    options_free(&options);
    return status;
}
