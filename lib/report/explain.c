#include "report/explain.h"

#include "base/text.h"
#include "report/evidence.h"
#include "report/parts.h"
#include "report/similar.h"

#define PERCENT 100
#define NEARLY_SURE 0.1 /* per cent from either end */
#define NUMBER_SIZE 32
#define FEW_DIGITS 3
#define ALL_DIGITS 15

struct inquiry {
    struct filter *filter;
    const struct report_scope *scope;
    struct workspace *workspace;
    char user[USER_SIZE];
    struct digest fingerprint;
    /* From the scan, if one was found. */
    bool scanned, held;
    json_t *scan;
    struct judgement then;
    struct sample *kept;
};

static bool note_scan(void *context, const struct scan_record *record)
{
    struct inquiry *inquiry = context;
    const struct scan_recipient *recipient = scan_recipient(record, scope_user(inquiry->scope));

    if (recipient != NULL)
        snprintf(inquiry->user, sizeof inquiry->user, "%s", recipient->user);
    inquiry->fingerprint = record->fingerprint;
    inquiry->scanned = true;
    inquiry->held = record->judgement.action == ACTION_HOLD;
    inquiry->scan = scan_json(inquiry->filter, inquiry->scope, record);
    inquiry->then = recipient != NULL ? recipient->judgement : record->judgement;
    inquiry->kept = unpack_kept(inquiry->workspace, record->sample);
    return false;
}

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

static json_t *list_reason(const struct reasons *reasons, const char *kind)
{
    if (reasons->list_sender[0] == '\0')
        return json_sprintf("The sender was on the %s list.", kind);
    return json_sprintf("%s is on the %s list of %s.", reasons->list_sender, kind,
                        reasons->list_owner[0] != '\0' ? reasons->list_owner : "the site");
}

static json_t *reason_json(const struct reasons *reasons)
{
    const struct judgement *judgement = &reasons->judgement;

    switch (judgement->rule) {
    case RULE_UNTRAINED:
        return json_string("The site has learned too little mail to call anything spam yet.");
    case RULE_CORRECTION:
        return json_sprintf("This message, or a near-copy of it, was reported as %s.",
                            verdict_names[judgement->verdict]);
    case RULE_ALLOW:
        return list_reason(reasons, list_kind_names[LIST_ALLOW]);
    case RULE_BLOCK:
        return list_reason(reasons, list_kind_names[LIST_BLOCK]);
    case RULE_GTUBE:
        return json_string("It holds the GTUBE test string, which is always spam.");
    case RULE_MAILBOXES:
        return json_string("All recipients' own verdicts agreed, against the site's.");
    case RULE_UNCONFIRMED:
        return json_string("It is not called spam until a second user reports mail like it.");
    case RULE_THRESHOLD:
    case RULE_COUNT:
        break;
    }
    return threshold_reason(judgement);
}

static json_t *deciding_list_json(const struct reasons *reasons)
{
    enum rule rule = reasons->judgement.rule;

    if (rule != RULE_ALLOW && rule != RULE_BLOCK)
        return json_null();
    return json_pack("{so so ss}", "owner", report_text(reasons->list_owner), "sender",
                     report_text(reasons->list_sender), "kind",
                     list_kind_names[rule == RULE_ALLOW ? LIST_ALLOW : LIST_BLOCK]);
}

static json_t *decision_json(const struct reasons *reasons)
{
    bool corrected = reasons->judgement.rule == RULE_CORRECTION;

    return json_pack("{so so so so}", "now", report_judgement(&reasons->judgement), "reason",
                     reason_json(reasons), "list", deciding_list_json(reasons), "correction",
                     corrected ? json_integer(reasons->correction) : json_null());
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

static json_t *links_json(struct span links)
{
    json_t *list = json_array();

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
        (json_int_t)sample->size, "authenticated", (sample->flags & SAMPLE_AUTHENTICATED) != 0,
        "truncated", (sample->flags & SAMPLE_TRUNCATED) != 0, "attachments",
        attachments_json(field[SAMPLE_PARTS]), "links", links_json(field[SAMPLE_LINKS]));
}

/* The members that do not need the message's text. */
static json_t *record_json(const struct inquiry *inquiry)
{
    struct current_label standing =
        filter_current_label(inquiry->filter, inquiry->user, &inquiry->fingerprint);
    json_t *label =
        standing.label == LABEL_NONE
            ? json_null()
            : json_pack("{so ss sI}", "label", report_label(standing.label), "source",
                        source_names[standing.source], "entry", (json_int_t)standing.entry);

    return json_pack("{so sO so sb so}", "user", report_text(inquiry->user), "scan",
                     inquiry->scanned ? inquiry->scan : json_null(), "then",
                     inquiry->scanned ? report_judgement(&inquiry->then) : json_null(), "held",
                     inquiry->held, "label", label);
}

static json_t *explain_without_text(const struct inquiry *inquiry, struct error *err)
{
    struct reasons then = { .judgement = inquiry->then };
    json_t *rest =
        json_pack("{sn so sn sn sn s{si s[] s[]} s{s[] s[] ss} s[]}", "now", "reason",
                  reason_json(&then), "list", "correction", "message", "features", "count", 0,
                  "spam", "ham", "text", "subject", "body", "hidden", "", "similar");

    return report_finish(report_merge(record_json(inquiry), rest), err);
}

static json_t *judge_again(const struct inquiry *inquiry, const struct sample *sample)
{
    struct evidence evidence = { 0 };
    struct reasons reasons = { 0 };
    json_t *json = NULL;

    if (evidence_gather(&evidence, inquiry->workspace, sample)) {
        filter_explain(inquiry->filter, inquiry->user, sample, evidence.features, &reasons,
                       evidence.shares);
        json = report_merge(report_merge(decision_json(&reasons), message_json(sample)),
                            evidence_json(&evidence, !inquiry->scope->admin));
    }
    evidence_free(&evidence);
    return json;
}

static json_t *explain_with_text(const struct inquiry *inquiry, const struct sample *sample,
                                 struct error *err)
{
    json_t *similar = similar_json(inquiry->filter, inquiry->workspace,
                                   inquiry->scope->admin ? NULL : inquiry->user, sample, err);

    if (similar == NULL)
        return NULL;
    json_t *report = report_merge(record_json(inquiry), judge_again(inquiry, sample));
    return report_finish(report_merge(report, json_pack("{so}", "similar", similar)), err);
}

static json_t *no_such_scan(struct error *err)
{
    error_format(err, ERROR_MISSING, "no scan has this id; it may have aged out of history");
    return NULL;
}

/* Explains the scan that the query finds, or else `given`, which may be NULL. */
static json_t *explain(struct filter *filter, const struct report_scope *scope,
                       struct history_query query, const struct sample *given, struct error *err)
{
    struct inquiry inquiry = { .filter = filter, .scope = scope };
    json_t *report = NULL;

    if (!scope_check(scope, err))
        return NULL;
    query.user = scope_user(scope);
    query.limit = 1;
    snprintf(inquiry.user, sizeof inquiry.user, "%s", query.user != NULL ? query.user : "");
    if (given != NULL)
        inquiry.fingerprint = given->fingerprint;

    filter_flush(filter);
    inquiry.workspace = filter_borrow(filter, err);
    if (inquiry.workspace == NULL)
        return NULL;
    if (history_read(inquiry.workspace->store, &query, note_scan, &inquiry, err)) {
        const struct sample *sample = inquiry.kept != NULL ? inquiry.kept : given;
        if (sample != NULL)
            report = explain_with_text(&inquiry, sample, err);
        else
            report = inquiry.scanned ? explain_without_text(&inquiry, err) : no_such_scan(err);
    }
    filter_return(filter, inquiry.workspace);
    json_decref(inquiry.scan);
    sample_free(inquiry.kept);
    return report;
}

json_t *report_explain_scan(struct filter *filter, const struct report_scope *scope, const char *id,
                            struct error *err)
{
    struct digest digest;

    if (!digest_parse(id, &digest))
        return no_such_scan(err);
    return explain(filter, scope, (struct history_query){ .id = &digest }, NULL, err);
}

json_t *report_explain_sample(struct filter *filter, const struct report_scope *scope,
                              const struct sample *sample, struct error *err)
{
    return explain(filter, scope, (struct history_query){ .fingerprint = &sample->fingerprint },
                   sample, err);
}
