/* What a command is, and what it gets when it runs. Parsing, --help and bash completion all come
 * from these descriptions. */
#ifndef CHAFFCTL_COMMAND_H
#define CHAFFCTL_COMMAND_H
#include <stdint.h>
#include <sysexits.h>

#include "base/buf.h"
#include "config/config.h"

struct option_spec {
    const char *name;  /* without the dashes */
    const char *value; /* NULL for a switch; else a placeholder, as FILE, or choices, as a|b */
    const char *help;
    bool repeats;
};

/* For an option that commands share. */
#define OPTION(name, value, help)                                                                  \
    {                                                                                              \
        name, value, help, false                                                                   \
    }
#define OPTIONS(...) ((const struct option_spec[]){ __VA_ARGS__, { 0 } })

struct call;

struct command {
    const char *name;     /* one word, or a group's and its own */
    const char *operands; /* as "spam|ham FILE... [NOTE]", which parsing enforces; NULL for none */
    const char *summary;
    const char *details; /* paragraphs for --help, in lines of up to 80 columns; may be NULL */
    const char *example; /* a whole command line */
    const struct option_spec *options; /* from OPTIONS(); may be NULL */
    /* On failure the error is printed, and its kind chooses the exit status. */
    bool (*run)(struct call *call, struct error *err);
};

struct given_option {
    const struct option_spec *spec;
    const char *value; /* "" for a switch */
};

struct call {
    const struct command *command;
    const char **operands;
    size_t operand_count;
    struct given_option *options;
    size_t option_count;
    bool json;             /* --json */
    int status;            /* if not 0, the exit status, whatever run() returns */
    struct client *client; /* made by the first request */
};

/* An option's value, or NULL if it was not given. */
const char *call_option(const struct call *call, const char *name);
bool call_has(const struct call *call, const char *name);

/* These leave *value alone if the option was not given. A bad value is a usage error. */
bool call_int(struct call *call, const char *name, int64_t min, int64_t max, int64_t *value,
              struct error *err);
bool call_double(struct call *call, const char *name, double min, double max, double *value,
                 struct error *err);
bool call_time(struct call *call, const char *name, int64_t *value, struct error *err);
bool call_duration(struct call *call, const char *name, int64_t *value, struct error *err);

/* Options that several commands share. */
#define DEFAULT_ROWS 50
#define LIMIT_OPTION OPTION("limit", "N", "show at most this many; 0 for all (default: 50)")
#define SINCE_OPTION OPTION("since", "WHEN", "from then on")
#define PERIOD_OPTIONS SINCE_OPTION, OPTION("until", "WHEN", "before then")
#define WHEN_HELP                                                                                  \
    "WHEN is a day (2026-12-24), a time (2026-12-24T18:30, with Z or +01:00 if it is\n"            \
    "not local), or an age (90s, 15m, 12h, 3d, 2w, 1y)."

struct period {
    int64_t since, until; /* 0: open */
};

/* Reads --since and --until. */
bool call_period(struct call *call, struct period *period, struct error *err);

#define CONFIG_OPTION OPTION("config", "FILE", "chaffd's config file (default: " DEFAULT_CONFIG ")")
#define DEFAULT_CONFIG CHAFFD_SYSCONFDIR "/chaffd/chaffd.conf"

/* Reads --config. Without it, the default file if there is one and no other daemon was named. */
bool call_config(const struct call *call, struct config *config, struct error *err);

/* The daemon's folder: --state, else $CHAFFD_STATE, else /var/lib/chaffd. */
const char *call_state(const struct call *call);

/* Appends the start of a command line that reaches the same daemon as this call. */
void call_add_program(const struct call *call, struct buf *line);

/* Prints the command that undoes a batch. */
void call_offer_undo(const struct call *call, long long batch);

/* Makes the error that is about to be returned one of usage. Yields false. */
static inline bool call_misused(struct call *call)
{
    call->status = EX_USAGE;
    return false;
}

#define call_usage(call, err, ...)                                                                 \
    (error_format(err, ERROR_INVALID, __VA_ARGS__), call_misused(call))
#endif
