/* Why a message gets its verdict. */
#include "base/text.h"
#include "filter/users.h"
#include "report/parts.h"

#define EXPLAIN_MAX_ITEMS 50 /* links, and attachments */
#define PERCENT 100
#define NEARLY_SURE 0.1 /* per cent from either end */
#define NUMBER_SIZE 32
#define FEW_DIGITS 3
#define ALL_DIGITS 15

struct question {
    struct filter *filter;
    const struct report_scope *scope;
    const char *user; /* whose verdict is explained */
    struct digest message;
    const struct scan_record *scan; /* NULL if there is none */
    const struct judgement *then;   /* at that scan */
};

/* Enough digits to keep a probability just under a threshold from reading as equal to it. */
static int telling_digits(double probability, double threshold)
{
    int digits = FEW_DIGITS;

    for (; digits < ALL_DIGITS && probability != threshold; digits++) {
        char one[NUMBER_SIZE];
        char other[NUMBER_SIZE];
        snprintf(one, sizeof one, "%.*g", digits, probability);
        snprintf(other, sizeof other, "%.*g", digits, threshold);
        if (!span_is(span_of(one), other))
            break;
    }
    return digits;
}

static json_t *threshold_reason(const struct judgement *judgement)
{
    static const char *const relations[VERDICT_COUNT] = {
        [VERDICT_HAM] = "is under",
        [VERDICT_UNSURE] = "is too high to be sure of ham, but under",
        [VERDICT_SPAM] = "reaches",
    };
    double probability = judgement->probability * PERCENT;
    double threshold = judgement->threshold * PERCENT;
    char amount[NUMBER_SIZE];

    if (probability < NEARLY_SURE)
        snprintf(amount, sizeof amount, "less than %g", NEARLY_SURE);
    else if (probability > PERCENT - NEARLY_SURE && judgement->verdict == VERDICT_SPAM)
        snprintf(amount, sizeof amount, "more than %g", PERCENT - NEARLY_SURE);
    else
        snprintf(amount, sizeof amount, "%.*g", telling_digits(probability, threshold),
                 probability);
    return json_sprintf("The probability of spam, %s%%, %s the threshold of %.10g%%.", amount,
                        relations[judgement->verdict], threshold);
}

static json_t *list_reason(const struct explanation *explanation, const char *kind)
{
    if (explanation->list_sender[0] == '\0')
        return json_sprintf("The sender was on the %s list.", kind);
    return json_sprintf("%s is on the %s list of %s.", explanation->list_sender, kind,
                        explanation->list_owner[0] != '\0' ? explanation->list_owner : "the site");
}

static json_t *reason_json(const struct explanation *explanation)
{
    const struct judgement *judgement = &explanation->judgement;

    switch (judgement->rule) {
    case RULE_UNTRAINED:
        return json_string("The site has learned too little mail to call anything spam yet.");
    case RULE_CORRECTION:
        return json_sprintf("This message, or a near-copy of it, was reported as %s.",
                            verdict_names[judgement->verdict]);
    case RULE_ALLOW:
        return list_reason(explanation, list_kind_names[LIST_ALLOW]);
    case RULE_BLOCK:
        return list_reason(explanation, list_kind_names[LIST_BLOCK]);
    case RULE_GTUBE:
        return json_string("It holds the GTUBE test string, which is always spam.");
    case RULE_MAILBOXES:
        return json_string("All recipients' own verdicts agreed, against the site's.");
    case RULE_UNCONFIRMED:
        return json_string("It would be spam only because of reports that do not count for it: a "
                           "second user has not agreed, or they may have been of a forgery.");
    case RULE_SENDER:
        return json_string("From a stranger it would be spam, but its sender has credit.");
    case RULE_UPSTREAM:
        return json_string("Another filter had marked it as spam, and that decided.");
    case RULE_THRESHOLD:
    case RULE_COUNT:
        break;
    }
    return threshold_reason(judgement);
}

/* History keeps the rule, but not which entry or report it went by. */
static json_t *arrival_reason(const struct judgement *then)
{
    return reason_json(&(struct explanation){ .judgement = *then });
}

static json_t *deciding_list_json(const struct explanation *explanation)
{
    enum rule rule = explanation->judgement.rule;

    if (rule != RULE_ALLOW && rule != RULE_BLOCK)
        return json_null();
    return json_pack("{so so ss}", "owner", report_text(explanation->list_owner), "sender",
                     report_text(explanation->list_sender), "kind",
                     list_kind_names[rule == RULE_ALLOW ? LIST_ALLOW : LIST_BLOCK]);
}

static json_t *decision_json(const struct explanation *explanation)
{
    bool corrected = explanation->judgement.rule == RULE_CORRECTION;

    return json_pack("{so so so so}", "now", report_judgement(&explanation->judgement), "reason",
                     reason_json(explanation), "list", deciding_list_json(explanation),
                     "correction", corrected ? json_integer(explanation->correction) : json_null());
}

static json_t *attachments_json(struct span parts)
{
    json_t *list = json_array();

    while (parts.len > 0 && json_array_size(list) < EXPLAIN_MAX_ITEMS) {
        struct span columns = span_cut(&parts, '\n');
        struct span type = span_cut(&columns, '\t');
        span_cut(&columns, '\t'); /* the charset */
        span_cut(&columns, '\t'); /* the transfer encoding */
        if (columns.len > 0)
            report_append(
                &list, json_pack("{so so}", "name", text_json(columns), "type", text_json(type)));
    }
    return list;
}

static json_t *links_json(json_t *list, struct span links)
{
    while (links.len > 0 && json_array_size(list) < EXPLAIN_MAX_ITEMS) {
        struct span columns = span_cut(&links, '\n');
        span_cut(&columns, '\t'); /* the kind */
        struct span url = span_cut(&columns, '\t');
        report_append(&list,
                      json_pack("{so so}", "url", text_json(url), "text", text_json(columns)));
    }
    return list;
}

static json_t *message_json(const struct sample *sample)
{
    const struct span *field = sample->field;

    return json_pack(
        "{s{so so so so sI sb sb so so}}", "message", "sender", text_json(field[SAMPLE_FROM]),
        "sender_name", text_json(field[SAMPLE_FROM_NAME]), "subject",
        text_json(field[SAMPLE_SUBJECT]), "message_id", text_json(field[SAMPLE_MESSAGE_ID]), "size",
        (json_int_t)sample->size, "authenticated", auth_result(sample) == AUTH_PASSED, "truncated",
        (sample->flags & SAMPLE_TRUNCATED) != 0, "attachments",
        attachments_json(field[SAMPLE_PARTS]), "links",
        links_json(links_json(json_array(), field[SAMPLE_LINKS]), field[SAMPLE_ATTACHED_LINKS]));
}

/* The members that do not need the message's text. */
static json_t *record_json(const struct question *question)
{
    struct current_label current =
        filter_current_label(question->filter, question->user, &question->message);
    json_t *label =
        current.label == LABEL_NONE
            ? json_null()
            : json_pack("{so ss sI}", "label", report_label(current.label), "source",
                        source_names[current.source], "entry", (json_int_t)current.entry);
    const struct scan_record *scan = question->scan;

    return json_pack(
        "{so sb so so so sb so}", "user", report_text(question->user), "user_exists",
        filter_user(question->filter, question->user, &(struct user_info){ 0 }), "scan",
        scan != NULL ? scan_json(question->filter, question->scope, scan) : json_null(), "then",
        scan != NULL ? report_judgement(question->then) : json_null(), "then_reason",
        scan != NULL ? arrival_reason(question->then) : json_null(), "held",
        scan != NULL && scan->judgement.action == ACTION_HOLD, "label", label);
}

static json_t *explain_without_text(const struct question *question, struct error *err)
{
    json_t *rest =
        json_pack("{sn so sn sn sn sn sn sn sn s{si s[] s[]} s{s[] s[] ss ss} s[]}", "now",
                  "reason", arrival_reason(question->then), "list", "correction", "message",
                  "sender", "unproven", "addressee", "passage", "features", "count", 0, "spam",
                  "ham", "text", "subject", "body", "hidden", "", "attached", "", "similar");

    return or_no_memory(report_merge(record_json(question), rest), err);
}

static json_t *explain_with_text(const struct question *question, const struct sample *sample,
                                 struct error *err)
{
    bool admin = question->scope->admin;
    json_t *similar = similar_json(question->filter, admin ? NULL : question->user, sample, err);
    if (similar == NULL)
        return NULL;
    struct explanation now = { 0 };
    json_t *evidence = evidence_json(question->filter, question->user, sample, !admin, &now);
    json_t *report = report_merge(record_json(question), decision_json(&now));
    report = report_merge(report_merge(report, message_json(sample)), evidence);
    report = report_merge(report, sender_json(&now));
    return or_no_memory(
        report_merge(report,
                     json_pack("{so so}", "similar", similar, "addressee",
                               admin ? addressee_json(question->filter, sample) : json_null())),
        err);
}

static json_t *explain_found(struct question *question, const struct found_scan *found,
                             const struct sample *copy, struct error *err)
{
    const struct scan_record *scan = question->scan = found->record;
    const struct sample *sample = found->sample != NULL ? found->sample : copy;

    if (scan != NULL) {
        const struct scan_recipient *recipient = scan_recipient(scan, scope_user(question->scope));
        question->user = recipient != NULL ? recipient->user : "";
        question->then = recipient != NULL ? &recipient->judgement : &scan->judgement;
    } else if (copy == NULL) {
        error_format(err, ERROR_MISSING, "no scan has this id; it may have aged out of history");
        return NULL;
    }
    question->message = sample != NULL ? sample_key(sample) : scan_message_key(scan);
    return sample != NULL ? explain_with_text(question, sample, err)
                          : explain_without_text(question, err);
}

json_t *report_explain(struct filter *filter, const struct report_scope *scope, const char *id,
                       const struct sample *copy, struct error *err)
{
    struct question question = { filter, scope, .user = scope->user != NULL ? scope->user : "" };
    struct found_scan found = { 0 };

    const struct scan_lookup lookup = { id, copy, .user = question.user };
    bool ok = scope_check(scope, err) && filter_find_scan(filter, &lookup, &found, err);
    if (ok && scope_user(scope) == NULL)
        add_follow_ups(filter, &found);
    json_t *report = ok ? explain_found(&question, &found, copy, err) : NULL;
    found_scan_free(&found);
    return report;
}
