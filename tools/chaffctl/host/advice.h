/* What chaffctl setup recommends, collected so that it can be printed as text or as JSON. */
#ifndef CHAFFCTL_HOST_ADVICE_H
#define CHAFFCTL_HOST_ADVICE_H
#include "tools/chaffctl/host/host.h"

struct advice {
    json_t *steps;    /* [{"title", "notes": [...], "commands": [...]}] */
    json_t *settings; /* chaffd's, as {"SECTION.KEY": VALUE} */
};

/* Notes and commands go to the step that was last begun. */
void advise_step(struct advice *advice, const char *title);
void advise_note(struct advice *advice, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Words up to NULL, which are quoted for a shell. An empty one is left out. */
void advise_command(struct advice *advice, const char *word, ...) __attribute__((sentinel));

/* A whole line, for a shell to read as it is. */
void advise_line(struct advice *advice, const char *line);

/* One of chaffd's. An empty value is left out. */
void advise_setting(struct advice *advice, const char *key, const char *value);

void advise_postfix(struct advice *advice, const struct host *host);
void advise_dovecot(struct advice *advice, const struct host *host);
void advise_training(struct advice *advice, const struct host *host);
#endif
