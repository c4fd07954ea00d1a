/* Personal learning on real mail: the SpamAssassin corpus. Each test prints what it measured. */
#include <stdlib.h>
#include <unistd.h>

#include "mailbox/index.h"
#include "model/measure.h"
#include "tests/unit/filter/site.h"

enum {
    MESSAGES = 6046,
    USERS = 20,
    SKIPPED = 77 /* the exit status that meson reads as a skip */
};

static char index_path[4096];
static struct sample *samples[MESSAGES];
static enum label labels[MESSAGES];
static size_t count;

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

static struct judgement check(size_t at, const char *user)
{
    const struct scan_request request = { samples[at], &user, user != NULL, .unrecorded = true };
    struct scan_result result;
    if (!filter_scan(site, &request, &result, &site_error))
        ck_abort_msg("%s", site_error.text);
    return result.judgement;
}

static void report(size_t at, const char *user, enum label label)
{
    const struct feedback_request request = { user, label, .sample = samples[at] };
    struct feedback_result result;
    if (!filter_feedback(site, &request, &result, &site_error))
        ck_abort_msg("%s", site_error.text);
}

static double ham_called_spam(size_t from, const char *user)
{
    size_t hams = 0, flagged = 0;
    for (size_t i = from; i < count; i++)
        if (labels[i] == LABEL_HAM) {
            hams++;
            flagged += check(i, user).verdict == VERDICT_SPAM;
        }
    return 100.0 * (double)flagged / (double)hams;
}

static const size_t trained_on[] = { 0, 200, 3000 };

START_TEST(fifty_spam_reports_do_not_drag_ham_along)
{
    size_t at = 0;
    site_open("");
    for (; at < trained_on[_i]; at++)
        report(at, NULL, labels[at]);
    size_t from = at;
    double before = ham_called_spam(from, ANN);
    for (int reports = 0; reports < 50; at++)
        if (labels[at] == LABEL_SPAM) {
            report(at, ANN, LABEL_SPAM);
            reports++;
        }
    double after = ham_called_spam(from, ANN);
    printf("site taught %zu: ham called spam %.2f%% before 50 spam reports, %.2f%% after\n", from,
           before, after);
    ck_assert_double_le(after - before, 0.5);
}
END_TEST

enum last_user {
    ADMIN_TEACHES_ALL,
    LAST_IS_SILENT,
    LAST_LIES
};

/* Deals the corpus to the users in turn, all in one day. The (1-ROCA)% of all but the last. */
static double deal(const char *folder, enum last_user last)
{
    static struct scored rows[MESSAGES];
    size_t scored = 0;
    site_open_in(folder, "");
    for (size_t i = 0; i < count; i++) {
        char user[32];
        bool is_last = i % USERS == USERS - 1;
        snprintf(user, sizeof user, "user%zu@example.org", i % USERS);
        if (!is_last)
            rows[scored++] = (struct scored){ check(i, user).score, labels[i] == LABEL_SPAM };
        if (last == ADMIN_TEACHES_ALL || !is_last)
            report(i, last == ADMIN_TEACHES_ALL ? NULL : user, labels[i]);
        else if (last == LAST_LIES)
            report(i, user, labels[i] == LABEL_SPAM ? LABEL_HAM : LABEL_SPAM);
    }
    ck_assert_uint_eq(site_status().contrarians, last == LAST_LIES);
    return measure_roca_error(rows, scored);
}

START_TEST(one_liar_in_twenty_does_little_harm)
{
    double admin = deal("admin", ADMIN_TEACHES_ALL), silent = deal("silent", LAST_IS_SILENT),
           lying = deal("lying", LAST_LIES);
    printf("(1-ROCA)%%: admin teaches %.4f, one user silent %.4f, one user lying %.4f\n", admin,
           silent, lying);
    ck_assert_double_le(lying, 1.5 * silent);
    ck_assert_double_le(silent, 2 * admin);
}
END_TEST

void unit_register(TCase *tests)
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
    unit_add_table(tests, fifty_spam_reports_do_not_drag_ham_along, trained_on);
    tcase_add_test(tests, one_liar_in_twenty_does_little_harm);
}
