#include "tools/chaffctl/review.h"

#include <sodium.h>
#include <xxhash.h>

#include "mail/reader.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/inventory.h"
#include "tools/chaffctl/table.h"

#define TESTED_SHARE 5   /* one in so many */
#define MIN_TESTED 5     /* of each class */
#define MIN_KNOWN 20     /* of each class, before any label is suspected */
#define SUSPECT_FROM 0.9 /* the probability of the other label */

struct body {
    uint64_t hash;
};

void review_start(struct review *review, const json_t *stats, size_t messages)
{
    size_t tested = messages / TESTED_SHARE;
    *review = (struct review){
        .threshold = field_number(stats, "thresholds.spam"),
        .known = { [LABEL_HAM] = field_int(stats, "learned.ham"),
                   [LABEL_SPAM] = field_int(stats, "learned.spam") },
        .first_tested = messages - (tested < REVIEW_MAX_TESTED ? tested : REVIEW_MAX_TESTED),
        .bodies = MAP_OF(struct body, hash),
    };
    if (sodium_init() >= 0)
        randombytes_buf(&review->seed, sizeof review->seed);
}

void review_free(struct review *review)
{
    array_free(&review->tested);
    map_free(&review->bodies);
}

bool review_is_new(struct review *review, struct span message)
{
    struct span body = message;
    while (span_trim(span_cut(&body, '\n')).len > 0)
        continue;
    body = body.len > 0 ? body : message;
    uint64_t hash = XXH3_64bits_withSeed(body.data, body.len, review->seed);
    size_t before = review->bodies.count;
    map_put(&review->bodies, &hash);
    return review->bodies.count > before;
}

static void add_suspect(struct review *review, struct suspect suspect)
{
    size_t at = review->suspect_count;
    for (; at > 0 && review->suspects[at - 1].contradiction < suspect.contradiction; at--)
        review->suspects[at] = review->suspects[at - 1];
    review->suspects[at] = suspect;
    review->suspect_count += review->suspect_count < REVIEW_SUSPECTS;
}

static void count(struct review_counts *counts, enum label label, bool wrong)
{
    counts->judged[label]++;
    counts->wrong[label] += wrong;
}

void review_note(struct review *review, size_t place, enum label label, const json_t *answer)
{
    struct scored row = { field_number(answer, "before"), label == LABEL_SPAM };
    double probability = field_number(answer, "probability_before");
    if (place >= review->first_tested) {
        array_add(&review->tested, row);
        bool wrong = (probability >= review->threshold) != row.spam;
        count(&review->all, label, wrong);
        if (field_flag(answer, "new_sender"))
            count(&review->new_senders, label, wrong);
    }
    bool trained = review->known[LABEL_HAM] >= MIN_KNOWN && review->known[LABEL_SPAM] >= MIN_KNOWN;
    if (trained && (row.spam ? 1 - probability : probability) >= SUSPECT_FROM)
        add_suspect(review,
                    (struct suspect){ place, row.spam ? -row.score : row.score, probability });
    review->known[label]++;
}

static json_t *counts_json(const struct review_counts *counts)
{
    return json_pack("{s:I, s:I, s:I, s:I}", "spam", counts->judged[LABEL_SPAM], "ham",
                     counts->judged[LABEL_HAM], "false_positives", counts->wrong[LABEL_HAM],
                     "misses", counts->wrong[LABEL_SPAM]);
}

json_t *review_accuracy(const struct review *review)
{
    const json_int_t *judged = review->all.judged, *wrong = review->all.wrong;
    if (judged[LABEL_HAM] < MIN_TESTED || judged[LABEL_SPAM] < MIN_TESTED || review->tested.failed)
        return json_null();
    double errors = (double)(wrong[LABEL_HAM] + wrong[LABEL_SPAM]) / (double)review->tested.count;
    json_t *accuracy = counts_json(&review->all);
    json_object_update_new(
        accuracy, json_pack("{s:f, s:f, s:o}", "accuracy", 100 - 100 * errors, "roca_error",
                            measure_roca_error(review->tested.items, review->tested.count),
                            "new_senders", counts_json(&review->new_senders)));
    return accuracy;
}

static json_t *describe(const struct suspect *suspect, struct plan *plan)
{
    struct plan_item item;
    struct error err;
    if (!plan_get(plan, suspect->place, &item, &err))
        return NULL;
    json_t *row = json_pack("{s:o, s:s, s:f}", "message", message_name(item.path, item.mail.number),
                            "label", label_names[item.label], "probability", suspect->probability);
    struct buf message = { 0 };
    struct sample *sample = plan_read(plan, &message, &err)
                                ? mail_read(&(struct mail_options){ 0 }, buf_span(&message), NULL)
                                : NULL;
    field_set_text(row, "user", item.user);
    field_set_text(row, "sender", sample != NULL ? sample->field[SAMPLE_FROM].data : "");
    field_set_text(row, "subject", sample != NULL ? sample->field[SAMPLE_SUBJECT].data : "");
    sample_free(sample);
    buf_free(&message);
    return row;
}

json_t *review_suspects(const struct review *review, struct plan *plan)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < review->suspect_count; i++)
        json_array_append_new(rows, describe(&review->suspects[i], plan));
    return rows;
}

void review_show(const json_t *accuracy, const json_t *suspects)
{
    say_heading("Accuracy");
    if (accuracy == NULL) {
        say("Not measured: the newest fifth had under %d new messages of a class.", MIN_TESTED);
    } else {
        long long hams = field_int(accuracy, "ham"), spams = field_int(accuracy, "spam");
        say("%.2f%% right on the newest %lld messages, each judged before it was learned.",
            field_number(accuracy, "accuracy"), hams + spams);
        say("%lld of %lld ham called spam, %lld of %lld spam missed, (1-ROCA)%% %.4f.",
            field_int(accuracy, "false_positives"), hams, field_int(accuracy, "misses"), spams,
            field_number(accuracy, "roca_error"));
        say("From first-time senders: %lld of %lld ham called spam, %lld of %lld spam missed.",
            field_int(accuracy, "new_senders.false_positives"),
            field_int(accuracy, "new_senders.ham"), field_int(accuracy, "new_senders.misses"),
            field_int(accuracy, "new_senders.spam"));
    }
    if (json_array_size(suspects) == 0)
        return;
    say_heading("Likely mislabelled");
    table_show(suspects, "Label|>P(spam)|~User|~From|~Subject|Message",
               "label:verdict|probability:probability|user:user|sender|subject|message");
    say("To correct one, use `chaffctl learn`, or move it to the right folder and import again.");
}
