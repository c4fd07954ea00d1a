/* The command line, kept so that a reload can apply it again. */
#ifndef DAEMON_OPTIONS_H
#define DAEMON_OPTIONS_H
#include "base/buf.h"
#include "config/config.h"

struct options {
    enum {
        OPTIONS_RUN,
        OPTIONS_CHECK,
        OPTIONS_MAKE_FOLDERS,
        OPTIONS_HELP,
        OPTIONS_VERSION
    } task;
    const char *config_path; /* or NULL */
    struct buf assignments;  /* SECTION.KEY=VALUE, each with a NUL after it */
};

extern const char options_help[];

/* Free the options whether or not it succeeds. */
bool options_parse(struct options *options, int argc, char **argv, struct error *err);
void options_free(struct options *options);

/* The defaults, then the file, then the command line. */
bool options_load(const struct options *options, struct config *config, struct error *err);
#endif
