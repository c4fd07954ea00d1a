#include "daemon/http/pager.h"

#include <sodium.h>
#include <string.h>

#define CURSOR_BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

bool pager_start(struct pager *pager, const struct request *request, struct error *err)
{
    int64_t limit = request_number(request, PARAM_LIMIT);
    *pager = (struct pager){ .limit = limit != 0 ? (size_t)limit : REPORT_DEFAULT_PAGE };
    struct span cursor = span_of(request_text(request, PARAM_CURSOR));
    if (cursor.len > 0 &&
        sodium_base642bin((unsigned char *)pager->key, sizeof pager->key - 1, cursor.data,
                          cursor.len, NULL, NULL, NULL, CURSOR_BASE64) != 0)
        return error_set(err, ERROR_INVALID, "cursor: expected the \"next\" of an earlier page");
    pager->items = json_array();
    return true;
}

bool pager_wants(struct pager *pager, const char *key)
{
    if (pager->more || strcmp(key, pager->key) <= 0)
        return false;
    pager->more = json_array_size(pager->items) == pager->limit;
    if (!pager->more)
        snprintf(pager->key, sizeof pager->key, "%s", key);
    return !pager->more;
}

void pager_add(struct pager *pager, json_t *item)
{
    if (json_array_append_new(pager->items, item) != 0)
        pager->failed = true;
}

bool pager_finish(struct pager *pager, bool listed, struct reply *reply, struct error *err)
{
    char cursor[sodium_base64_ENCODED_LEN(PAGER_KEY_SIZE, CURSOR_BASE64)];
    sodium_bin2base64(cursor, sizeof cursor, (const unsigned char *)pager->key, strlen(pager->key),
                      CURSOR_BASE64);
    const char *next = pager->more ? cursor : NULL;
    bool ok = listed && (!pager->failed || error_no_memory(err)) &&
              reply_json(reply, json_pack("{s:O, s:s?}", "items", pager->items, "next", next), err);
    json_decref(pager->items);
    return ok;
}
