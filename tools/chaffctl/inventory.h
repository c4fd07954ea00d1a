/* What an import found: counts for each user's folders, and the files that it could not use. */
#ifndef CHAFFCTL_INVENTORY_H
#define CHAFFCTL_INVENTORY_H
#include <jansson.h>

#include "mailbox/survey.h"
#include "tools/chaffctl/output.h"

/* Skipped files that are named for each reason. All are counted. */
#define INVENTORY_MAX_NAMED 1000

struct inventory {
    /* {"spam", "ham", "sent", "left_out",
     *  "folders": [{"user", "folder", "spam", "ham", "sent", "left_out": {REASON: count}}],
     *  "skipped": [{"reason", "count", "paths": [...]}]} */
    json_t *found;
    json_t *index; /* both kinds of row by their keys */
    size_t count;  /* of the messages that were sorted */
    struct progress progress;
};

/* Free it either way. */
bool inventory_start(struct inventory *inventory, struct error *err);
void inventory_free(struct inventory *inventory);

/* The two callbacks of a survey, whose context is the inventory. */
bool inventory_sorted(void *context, const char *user, const char *folder, struct sorting sorting,
                      struct error *err);
void inventory_skipped(void *context, const char *path, size_t number, const char *reason);

/* These print the parts of `found`, with the folders totalled by name. */
void inventory_show_folders(const json_t *found);
void inventory_show_skipped(const json_t *found);
void inventory_show_totals(const json_t *found);

/* The path, and with a number which message in it. */
json_t *message_name(const char *path, size_t number);
#endif
