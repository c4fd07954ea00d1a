/* Cuts one page out of a listing whose keys rise in strcmp() order. The cursor is the last key, so
 * changes between pages neither repeat nor skip the items that stay. */
#ifndef HTTP_PAGER_H
#define HTTP_PAGER_H
#include "daemon/http/request.h"

#define PAGER_KEY_SIZE (2 * USER_SIZE)

struct pager {
    char key[PAGER_KEY_SIZE]; /* the cursor's, and then the last item's */
    size_t limit;
    json_t *items;
    bool more, failed;
};

/* Reads `limit` and `cursor`. After success, pager_finish() must follow. */
bool pager_start(struct pager *pager, const struct request *request, struct error *err);

/* Whether the item with this key belongs on the page. If so, give it to pager_add(). */
bool pager_wants(struct pager *pager, const char *key);
void pager_add(struct pager *pager, json_t *item);

/* Replies with the page if the listing succeeded, and passes its failure on otherwise. */
bool pager_finish(struct pager *pager, bool listed, struct reply *reply, struct error *err);
#endif
