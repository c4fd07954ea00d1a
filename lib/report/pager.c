#include "report/pager.h"

#include <sodium.h>

#include "base/text.h"

#define KEY_BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

static bool start(struct pager *pager, struct report_page page, bool cursor_is_valid,
                  struct error *err)
{
    if (page.limit > REPORT_MAX_PAGE)
        return error_set(err, ERROR_INVALID, "a page holds at most %d items", REPORT_MAX_PAGE);
    if (!cursor_is_valid)
        return error_set(err, ERROR_INVALID, "the cursor is not one that this list gave");
    pager->limit = page.limit != 0 ? page.limit : REPORT_DEFAULT_PAGE;
    pager->items = json_array();
    return true;
}

bool pager_open(struct pager *pager, struct report_page page, int64_t *cursor, size_t count,
                struct error *err)
{
    struct span rest = span_of(page.cursor);
    bool first_page = rest.len == 0, valid = true;
    *pager = (struct pager){ 0 };
    for (size_t i = 0; i < count; i++) {
        cursor[i] = 0;
        valid &= first_page || text_to_int(span_cut(&rest, '.'), 0, INT64_MAX, &cursor[i]);
    }
    return start(pager, page, valid && rest.len == 0, err);
}

bool pager_has_room(struct pager *pager)
{
    pager->more = json_array_size(pager->items) == pager->limit;
    return !pager->more;
}

bool pager_open_keyed(struct pager *pager, struct report_page page, struct error *err)
{
    struct span cursor = span_of(page.cursor);
    *pager = (struct pager){ 0 };
    bool valid = cursor.len == 0 ||
                 sodium_base642bin((unsigned char *)pager->key, sizeof pager->key - 1, cursor.data,
                                   cursor.len, NULL, NULL, NULL, KEY_BASE64) == 0;
    return start(pager, page, valid, err);
}

bool pager_wants(struct pager *pager, const char *key)
{
    if (strcmp(key, pager->key) <= 0 || !pager_has_room(pager))
        return false;
    sodium_bin2base64(pager->cursor, sizeof pager->cursor, (const unsigned char *)key,
                      strnlen(key, sizeof pager->key - 1), KEY_BASE64);
    return true;
}

bool pager_add(struct pager *pager, json_t *item)
{
    return report_append(&pager->items, item);
}

json_t *pager_close(struct pager *pager, bool ok, struct error *err)
{
    if (!ok) {
        json_decref(pager->items);
        return NULL;
    }
    return or_no_memory(
        json_pack("{so ss?}", "items", pager->items, "next", pager->more ? pager->cursor : NULL),
        err);
}
