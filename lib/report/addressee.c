/* Whom a message without an envelope was for. Its header may also name people elsewhere. */
#include "mail/recipients.h"
#include "report/parts.h"

#define ADDRESSEE_MAX_TRIED 20

struct search {
    struct filter *filter;
    char user[USER_SIZE];
    size_t tried;
    bool found;
};

static bool note_scan(void *found, const struct scan_record *record)
{
    (void)record;
    *(bool *)found = true;
    return false;
}

/* A user is ours if they have settings or feedback, or have received mail. */
static void try_address(void *context, struct span address)
{
    struct search *search = context;
    struct error ignored;
    char name[USER_SIZE];

    if (search->found || address.len == 0 || ++search->tried > ADDRESSEE_MAX_TRIED)
        return;
    snprintf(name, sizeof name, "%.*s", (int)address.len, address.data);
    if (!filter_resolve(search->filter, name, search->user, &ignored))
        return;
    const struct history_query mail = { .user = search->user, .limit = 1, .without_samples = true };
    search->found = filter_user(search->filter, search->user, &(struct user_info){ .trust = 0 });
    if (!search->found)
        filter_search_history(search->filter, &mail, note_scan, &search->found, &ignored);
}

json_t *addressee_json(struct filter *filter, const struct sample *sample)
{
    struct search search = { .filter = filter };

    try_address(&search, sample_header(sample, "delivered-to"));
    sample_each_recipient(sample, try_address, &search);
    return search.found ? report_text(search.user) : json_null();
}
