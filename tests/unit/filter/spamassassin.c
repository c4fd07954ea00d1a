#include "tests/unit/filter/spamassassin.h"

#include <stdlib.h>
#include <unistd.h>

#include "mailbox/index.h"

#define SKIPPED 77 /* the exit status that meson reads as a skip */

static char index_path[4096];
struct sample *samples[MESSAGES];
enum label labels[MESSAGES];
size_t count;

static bool add_message(void *context, const struct index_entry *entry, struct error *err)
{
    (void)context;
    FILE *file = fopen(entry->path, "rb");
    if (file == NULL || count == MESSAGES)
        return error_set(err, ERROR_INVALID, "this is not the expected corpus");
    struct mail_reader *reader = filter_reader(site, FORM_IMPORTED);
    char chunk[16384];
    for (size_t len; (len = fread(chunk, 1, sizeof chunk, file)) > 0;)
        mail_reader_feed(reader, (struct span){ chunk, len });
    fclose(file);
    labels[count] = entry->label;
    samples[count++] = mail_reader_finish(reader, NULL);
    return true;
}

/* Every site of these tests has the same keys, so one reading serves them all. */
static void read_corpus(void)
{
    site_open_in("reader", "");
    ck_assert_ok(index_read(index_path, add_message, NULL, &site_error));
    ck_assert_uint_eq(count, MESSAGES);
}

static void free_corpus(void)
{
    site_close();
    while (count > 0)
        sample_free(samples[--count]);
}

void use_corpus(TCase *tests)
{
    const char *corpora = getenv("CHAFFD_CORPORA");
    snprintf(index_path, sizeof index_path, "%s/spamassassin/index",
             corpora != NULL ? corpora : DEFAULT_CORPORA);
    if (access(index_path, R_OK) != 0) {
        printf("skipped: there is no %s\n", index_path);
        exit(SKIPPED);
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    tcase_add_checked_fixture(tests, read_corpus, free_corpus);
}

void report(size_t at, const char *user, enum label label)
{
    const struct feedback_request request = { user, label, .sample = samples[at] };
    struct feedback_result result;
    if (!filter_feedback(site, &request, &result, &site_error))
        ck_abort_msg("%s", site_error.text);
}
