#include "daemon/dovecot/drain.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "daemon/dovecot/file.h"
#include "daemon/dovecot/folder.h"

enum {
    ROUND_SIZE = 2048, /* reports for one listing of the folder */
    GROUP_SIZE = 128   /* and for one commit */
};
#define STALE_AGE WHEN_HOUR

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

static bool survey(void *context, const struct spool_entry *entry)
{
    struct round *round = context;
    if (entry->is_report && strcmp(entry->name, round->newest) > 0)
        snprintf(round->newest, sizeof round->newest, "%s", entry->name);
    if (!entry->is_report && entry->status.st_mtime < time(NULL) - STALE_AGE)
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

/* Gives up on a report, unless the trouble may pass. */
static bool refuse(struct round *round, const char *name, const struct error *why,
                   struct error *err)
{
    if (why->kind == ERROR_UNAVAILABLE)
        return error_set(err, why->kind, "%s: %s", name, why->text);
    log_event(LOG_LEVEL_WARNING, "spool_refused", "file=%s error=%s", name, why->text);
    round->result->refused++;
    return true;
}

struct group {
    size_t count;
    const char *names[GROUP_SIZE];
    struct spooled_report reports[GROUP_SIZE];
    struct feedback_request requests[GROUP_SIZE];
    struct feedback_result results[GROUP_SIZE];
};

static bool read_into(struct round *round, const char *name, struct group *group, struct error *err)
{
    struct spooled_report *report = &group->reports[group->count];
    struct error why;
    if (!spool_file_read(round->folder, name, round->filter, report, &why))
        return refuse(round, name, &why, err);
    group->names[group->count] = name;
    group->requests[group->count++] = (struct feedback_request){ .user = report->user,
                                                                 .label = report->label,
                                                                 .sample = report->sample };
    return true;
}

static bool learn(struct round *round, struct group *group, struct error *err)
{
    if (group->count == 0 ||
        filter_feedback_many(round->filter, group->requests, group->count, group->results, err))
        return true;
    if (err->kind == ERROR_UNAVAILABLE)
        return false;
    /* One unacceptable report must not hold up the rest. */
    for (size_t i = 0; i < group->count; i++) {
        struct error why;
        if (!filter_feedback(round->filter, &group->requests[i], &group->results[i], &why) &&
            !refuse(round, group->names[i], &why, err))
            return false;
    }
    return true;
}

/* After a crash midway the newest are left, and learning those again changes no label. */
static bool drain_group(struct round *round, size_t first, size_t end, struct error *err)
{
    struct group *group = calloc(1, sizeof *group);
    if (group == NULL)
        return error_no_memory(err);
    bool ok = true;
    for (size_t i = first; ok && i < end; i++)
        ok = read_into(round, round->names[i], group, err);
    ok = ok && learn(round, group, err);
    for (size_t i = first; ok && i < end; i++)
        ok = spool_folder_remove(round->folder, round->names[i], err);
    for (size_t i = 0; i < group->count; i++)
        sample_free(group->reports[i].sample);
    free(group);
    return ok && spool_folder_sync(round->folder, err);
}

bool spool_drain(int folder, struct filter *filter, struct drain_result *result, struct error *err)
{
    *result = (struct drain_result){ 0 };
    struct round *round = malloc(sizeof *round);
    if (round == NULL)
        return error_no_memory(err);
    round->folder = folder;
    round->filter = filter;
    round->result = result;
    round->count = 0;
    round->newest[0] = '\0';

    /* A listing can show a file that came while it ran and miss an earlier one. A second listing
     * has everything up to the newest of the first. */
    bool ok = spool_folder_walk(folder, survey, round, err) &&
              spool_folder_walk(folder, collect, round, err);
    keep_oldest(round);
    for (size_t first = 0; ok && first < round->count; first += GROUP_SIZE) {
        size_t end = first + GROUP_SIZE;
        ok = drain_group(round, first, end < round->count ? end : round->count, err);
    }
    free(round);
    return ok;
}
