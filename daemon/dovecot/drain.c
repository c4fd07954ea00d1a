#include "daemon/dovecot/drain.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "daemon/dovecot/file.h"
#include "daemon/dovecot/folder.h"
#include "daemon/dovecot/format.h"

enum {
    ROUND_SIZE = 2048, /* reports for one listing of the folder */
    GROUP_SIZE = 128   /* reports for one commit */
};

struct round {
    int folder;
    struct filter *filter;
    struct drain_result *result;
    char newest[SPOOL_NAME_SIZE];
    size_t count;
    char names[2 * ROUND_SIZE][SPOOL_NAME_SIZE];
};

static int by_name(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep_oldest(struct round *round)
{
    qsort(round->names, round->count, sizeof round->names[0], by_name);
    if (round->count > ROUND_SIZE) {
        round->count = ROUND_SIZE;
        round->result->more = true;
    }
}

/* It also removes old drafts, and whatever else is not a report. */
static bool find_newest(void *context, const struct spool_entry *entry)
{
    struct round *round = context;
    if (entry->is_report && strcmp(entry->name, round->newest) > 0)
        snprintf(round->newest, sizeof round->newest, "%s", entry->name);
    if (!entry->is_report && entry->status.st_mtime < time(NULL) - SPOOL_STALE_SECONDS)
        unlinkat(round->folder, entry->name, S_ISDIR(entry->status.st_mode) ? AT_REMOVEDIR : 0);
    return true;
}

static bool collect(void *context, const struct spool_entry *entry)
{
    struct round *round = context;
    if (!entry->is_report || strcmp(entry->name, round->newest) > 0)
        return true;
    if (round->count == COUNT_OF(round->names))
        keep_oldest(round);
    snprintf(round->names[round->count++], SPOOL_NAME_SIZE, "%s", entry->name);
    return true;
}

/* Gives up on a report, unless a later try may work. */
static bool refuse(struct round *round, const char *name, const struct error *why,
                   struct error *err)
{
    if (why->kind == ERROR_UNAVAILABLE)
        return error_set(err, why->kind, "%s: %s", name, why->text);
    log_event(LOG_LEVEL_WARNING, "spool_refused", "file=%s error=%s", name, why->text);
    round->result->refused++;
    return true;
}

/* `names` has the file of each message in the list. */
static bool learn(struct round *round, struct feedback_list *list, const char *const *names,
                  struct error *err)
{
    if (feedback_list_learn(list, 0, list->messages.count, round->filter, err))
        return true;
    if (err->kind == ERROR_UNAVAILABLE)
        return false;
    /* One unacceptable report must not hold up the rest. */
    for (size_t i = 0; i < list->messages.count; i++) {
        struct error why;
        if (!feedback_list_learn(list, i, 1, round->filter, &why) &&
            !refuse(round, names[i], &why, err))
            return false;
    }
    return true;
}

/* A crash while removing leaves the newest files, and learning those again changes no label. */
static bool drain_group(struct round *round, size_t first, size_t end, struct error *err)
{
    struct feedback_list list = { 0 };
    const char *names[GROUP_SIZE] = { 0 };
    bool ok = true;
    for (size_t i = first; ok && i < end; i++) {
        struct error why;
        names[list.messages.count] = round->names[i];
        ok = spool_file_read(round->folder, round->names[i], round->filter, &list, &why) ||
             refuse(round, round->names[i], &why, err);
    }
    ok = ok && learn(round, &list, names, err);
    for (size_t i = first; ok && i < end; i++)
        ok = spool_folder_remove(round->folder, round->names[i], err);
    feedback_list_free(&list);
    return ok && spool_folder_sync(round->folder, err);
}

bool spool_drain(int folder, struct filter *filter, struct drain_result *result, struct error *err)
{
    *result = (struct drain_result){ 0 };
    struct round *round = calloc(1, sizeof *round);
    if (round == NULL)
        return error_no_memory(err);
    round->folder = folder;
    round->filter = filter;
    round->result = result;

    /* A listing can show a file that came while it ran and miss an earlier one. A second listing
     * has everything up to the newest of the first. */
    bool ok = spool_folder_walk(folder, find_newest, round, err) &&
              spool_folder_walk(folder, collect, round, err);
    keep_oldest(round);
    for (size_t first = 0; ok && first < round->count; first += GROUP_SIZE) {
        size_t end = first + GROUP_SIZE;
        ok = drain_group(round, first, end < round->count ? end : round->count, err);
    }
    free(round);
    return ok;
}
