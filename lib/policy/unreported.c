#include "policy/unreported.h"

#include <math.h>

#include "model/ensemble.h"

/* The first round takes all unreported mail for ham. Each further one leaves out what scored higher
 * than the lowest RESEMBLES of the spam did in the round before. */
#define ROUNDS 3
#define RESEMBLES 0.15

/* Ham must score under all but the first share of the spam. The second is the most of the
 * unreported mail that is taken for ham. */
#define SPAM_BELOW 0.03
#define MOST_TAKEN 0.8

static struct feature_span span_for(const struct mixed_message *message)
{
    return (struct feature_span){ message->features.items, message->features.count, false };
}

static bool is_counted(const struct mixed_message *message)
{
    return message->spam || message->ham;
}

/* Scores each message with a naive Bayes that has learned all the others. */
static bool score_each(struct mixed_message *messages, size_t count)
{
    struct ensemble bayes = { 0 };
    struct ensemble_reading reading = { &bayes, .owner = OWNER_PUBLIC };
    bool ok = feature_table_reserve(&bayes.table, 0);
    for (size_t i = 0; ok && i < count; i++) {
        const struct ensemble_update update = { { OWNER_PUBLIC, messages[i].spam, true, 0 },
                                                COUNT_UNIT,
                                                .is_new = true,
                                                .common = &bayes.table };
        ok = !is_counted(&messages[i]) ||
             ensemble_add(&bayes, &reading, span_for(&messages[i]), &(struct joined){ 0 }, &update);
    }
    for (size_t i = 0; ok && i < count; i++) {
        reading.left_out[true] = messages[i].spam ? COUNT_UNIT : 0;
        reading.left_out[false] = messages[i].ham ? COUNT_UNIT : 0;
        messages[i].score = ensemble_score(&reading, span_for(&messages[i])).bayes;
    }
    feature_table_free(&bayes.table);
    return ok;
}

static int lowest_first(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The score under which that share of the spam lies, or of the unreported mail. */
static double quantile(const struct mixed_message *messages, size_t count, bool spam, double share)
{
    ARRAY_OF(double) scores = { 0 };
    for (size_t i = 0; i < count; i++)
        if (messages[i].spam == spam)
            array_add(&scores, messages[i].score);
    array_sort(&scores, lowest_first);
    double found = scores.count == 0 || scores.failed
                       ? -INFINITY
                       : scores.items[(size_t)(share * (double)scores.count)];
    array_free(&scores);
    return found;
}

static void mark_ham(struct mixed_message *messages, size_t count, double under)
{
    for (size_t i = 0; i < count; i++)
        messages[i].ham = !messages[i].spam && messages[i].score < under;
}

bool unreported_find_ham(struct mixed_message *messages, size_t count)
{
    for (int round = 0; round < ROUNDS; round++) {
        mark_ham(messages, count,
                 round == 0 ? INFINITY : quantile(messages, count, true, RESEMBLES));
        if (!score_each(messages, count))
            return false;
    }
    mark_ham(messages, count,
             fmin(quantile(messages, count, true, SPAM_BELOW),
                  quantile(messages, count, false, MOST_TAKEN)));
    return true;
}
