#include "report/parts.h"

#include <math.h>

#include "base/text.h"
#include "base/when.h"

json_t *report_merge(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

bool report_append(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) == 0)
        return true;
    json_decref(*array);
    *array = NULL;
    return false;
}

json_t *report_label(enum label label)
{
    return label == LABEL_NONE ? json_null() : json_string(label_names[label]);
}

const char *scope_user(const struct report_scope *scope)
{
    return scope->user != NULL && scope->user[0] != '\0' ? scope->user : NULL;
}

bool scope_check(const struct report_scope *scope, struct error *err)
{
    return scope->admin || scope_user(scope) != NULL ||
           error_set(err, ERROR_DENIED, "only the admin may see everyone's mail");
}

json_t *report_text(const char *text)
{
    return text_json(span_of(text));
}

json_t *report_time(int64_t time)
{
    char text[WHEN_TEXT_SIZE];

    return time == 0 ? json_null() : json_string(when_format(time, text));
}

json_t *report_id(int64_t id)
{
    return id != 0 ? json_integer(id) : json_null();
}

json_t *report_threshold(double threshold)
{
    return threshold > 0 ? json_real(threshold) : json_null();
}

json_t *report_judgement(const struct judgement *judgement)
{
    json_t *parts = json_object();
    for (size_t i = 0; i < PART_COUNT; i++)
        json_object_set_new(parts, part_names[i], json_real(judgement->parts[i]));
    return json_pack("{ss sf sf sf sf sf so ss ss sf}", "verdict",
                     verdict_names[judgement->verdict], "probability", judgement->probability,
                     "score", judgement->score, "bayes", judgement->bayes, "perceptron",
                     judgement->perceptron, "personal", judgement->personal, "parts", parts,
                     "action", action_names[judgement->action], "rule", rule_names[judgement->rule],
                     "threshold", judgement->threshold);
}

/* With a fraction or an exponent, as Jansson writes it, so that no client takes it for an integer.
 */
static void add_number(struct buf *out, const char *name, double number, const char *after)
{
    buf_add_char(out, '"');
    buf_add_text(out, name);
    buf_add_text(out, "\":");
    if (number == 0)
        buf_add_text(out, "0.0");
    else
        buf_printf(out, number == trunc(number) ? "%.1f" : "%.17g", number);
    buf_add_text(out, after);
}

void report_add_judgement(struct buf *out, const struct judgement *judgement)
{
    buf_printf(out, "\"verdict\":\"%s\",", verdict_names[judgement->verdict]);
    add_number(out, "probability", judgement->probability, ",");
    add_number(out, "score", judgement->score, ",");
    add_number(out, "bayes", judgement->bayes, ",");
    add_number(out, "perceptron", judgement->perceptron, ",");
    add_number(out, "personal", judgement->personal, ",\"parts\":{");
    for (size_t i = 0; i < PART_COUNT; i++)
        add_number(out, part_names[i], judgement->parts[i], i + 1 < PART_COUNT ? "," : "},");
    buf_printf(out, "\"action\":\"%s\",\"rule\":\"%s\",", action_names[judgement->action],
               rule_names[judgement->rule]);
    add_number(out, "threshold", judgement->threshold, "");
}

json_t *report_user(const struct user_info *account)
{

    return json_pack("{so so sb sI sI so sf sb}", "user", report_text(account->user), "threshold",
                     report_threshold(account->settings.threshold), "personal_only",
                     account->settings.personal_only, "spam", (json_int_t)account->spam, "ham",
                     (json_int_t)account->ham, "last_feedback", report_time(account->last_feedback),
                     "trust", account->trust, "contrarian", account->contrarian);
}

json_t *report_list_entry(const struct list_entry *entry)
{
    json_t *origins = json_array();
    for (struct span rest = span_of(entry->origins); rest.len > 0;)
        json_array_append_new(origins, text_json(span_cut(&rest, ' ')));
    return json_pack("{so so ss sb so}", "owner", report_text(entry->owner), "sender",
                     report_text(entry->sender), "kind", list_kind_names[entry->kind],
                     "unauthenticated", entry->unauthenticated, "origins", origins);
}

json_t *report_token(const struct token *token)
{
    return json_pack("{sI ss so so so so}", "id", (json_int_t)token->id, "role",
                     role_names[token->caller.role], "user", report_text(token->caller.user),
                     "note", report_text(token->note), "created", report_time(token->created),
                     "expires", report_time(token->caller.expires));
}

json_t *report_change(const struct scan_record *scan, const char *user, const struct judgement *now,
                      const struct judgement *after)
{
    char id[DIGEST_TEXT_SIZE];

    return json_pack("{ss so so so so so so}", "id", digest_format(&scan->id, id), "time",
                     report_time(scan->time), "user", report_text(user), "sender",
                     report_text(scan->sender), "subject", report_text(scan->subject), "now",
                     report_judgement(now), "after", report_judgement(after));
}
