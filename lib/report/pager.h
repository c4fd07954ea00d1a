/* Gathers one page of a list. The cursor names the last item, so changes between pages neither
 * repeat nor skip the items that stay. After an open that succeeded, pager_close() must follow. */
#ifndef REPORT_PAGER_H
#define REPORT_PAGER_H
#include "report/report.h"

#define PAGER_KEY_SIZE (2 * USER_SIZE)

struct pager {
    size_t limit;
    json_t *items;                   /* NULL once memory has run out */
    char key[PAGER_KEY_SIZE];        /* pager_wants() passes over the items up to this one */
    char cursor[2 * PAGER_KEY_SIZE]; /* of the last item */
    bool more;
};

/* For a source that can start at the cursor, which is `count` numbers parted by dots, or zeros for
 * the first page. It must offer one item more than `limit`, if there is one. */
bool pager_open(struct pager *pager, struct report_page page, int64_t *cursor, size_t count,
                struct error *err);

/* Call when such a source offers an item. Unless the page is full, write `cursor` and add it. */
bool pager_has_room(struct pager *pager);

/* For a source that offers all its items, with keys that rise in strcmp() order. */
bool pager_open_keyed(struct pager *pager, struct report_page page, struct error *err);

/* Whether the item with this key belongs on the page. If so, add it. */
bool pager_wants(struct pager *pager, const char *key);

/* Takes over the item. False without memory, which pager_close() reports. */
bool pager_add(struct pager *pager, json_t *item);

/* The page, or if `ok` is false, NULL with the error left as it is. */
json_t *pager_close(struct pager *pager, bool ok, struct error *err);
#endif
