/* Labelled messages that are learned in one commit. All feedback reaches the filter this way,
 * whichever protocol brought it. Start from { 0 }. */
#ifndef DAEMON_CORE_FEEDBACK_LIST_H
#define DAEMON_CORE_FEEDBACK_LIST_H
#include "base/array.h"
#include "filter/filter.h"

struct feedback_item {
    char *user;
    enum label label;
    struct sample *sample;
    enum source source; /* these two start as the list's */
    bool if_junked;
    struct feedback_result result; /* once it is learned */
};

struct feedback_list {
    enum source source;
    bool if_junked;
    int64_t batch;
    const char *scan_id; /* if set, that scan is learned in place of the one item's sample */
    ARRAY_OF(struct feedback_item) messages;
};

/* Copies `user`, which is NULL or "" for the site, and takes over the sample even on failure. A
 * NULL sample stands for a lack of memory. */
bool feedback_list_add(struct feedback_list *list, const char *user, enum label label,
                       struct sample *sample, struct error *err);

/* Learns `count` of them, starting at `first`: all or none. It waits for the disk. */
bool feedback_list_learn(struct feedback_list *list, size_t first, size_t count,
                         struct filter *filter, struct error *err);

void feedback_list_free(struct feedback_list *list);
#endif
