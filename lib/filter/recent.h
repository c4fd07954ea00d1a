/* Scans on their way to the store. They are written in batches so that mail never waits for the
 * disk, and can be found from the moment they are added. */
#ifndef FILTER_RECENT_H
#define FILTER_RECENT_H
#include <pthread.h>

#include "filter/query.h"
#include "store/history.h"

#define RECENT_MAX_BYTES (32 << 20) /* past it, new scans go unrecorded and are counted */

struct recent {
    pthread_mutex_t lock;
    struct pending *first, *last;
    size_t count, bytes;
    int64_t dropped;
};

/* Copies the record. */
void recent_add(struct recent *recent, const struct scan_record *record);

/* Writes what is pending; it stays pending after a failure. Needs the writer's turn. */
bool recent_flush(struct recent *recent, struct store *store, struct error *err);

/* Fills history_queue and history_dropped. */
void recent_report(struct recent *recent, struct filter_status *status);
void recent_free(struct recent *recent);

/* A scan that a request refers to. */
struct earlier_scan {
    bool found;
    struct digest id, fingerprint;
    enum verdict verdict;  /* the user's, if the query names one */
    struct sample *sample; /* the caller's to free; NULL where the site keeps no text */
};

/* Looks among pending and stored scans by the query's id, fingerprint, user and local. Of several,
 * it takes the newest that an MTA brought, since only those have the envelope; else the newest. */
bool recent_find(struct filter *filter, struct workspace *workspace,
                 const struct history_query *query, struct earlier_scan *scan, struct error *err);
#endif
