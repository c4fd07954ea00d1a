#include "report/report.h"

#include "base/text.h"
#include "base/when.h"

json_t *report_text(const char *text)
{
    return text_json(span_of(text));
}

json_t *report_time(int64_t time)
{
    char text[WHEN_TEXT_SIZE];

    return time == 0 ? json_null() : json_string(when_format(time, text));
}

json_t *report_judgement(const struct judgement *judgement)
{
    return json_pack("{ss sf sf sf sf sf ss ss sf}", "verdict", verdict_names[judgement->verdict],
                     "probability", judgement->probability, "score", judgement->score, "bayes",
                     judgement->bayes, "perceptron", judgement->perceptron, "personal",
                     judgement->personal, "action", action_names[judgement->action], "rule",
                     rule_names[judgement->rule], "threshold", judgement->threshold);
}

json_t *report_user(const struct user_info *account)
{
    double threshold = account->settings.threshold;

    return json_pack("{so so sb sI sI so sf sb}", "user", report_text(account->user), "threshold",
                     threshold > 0 ? json_real(threshold) : json_null(), "personal_only",
                     account->settings.personal_only, "spam", (json_int_t)account->spam, "ham",
                     (json_int_t)account->ham, "last_feedback", report_time(account->last_feedback),
                     "trust", account->trust, "contrarian", account->contrarian);
}

json_t *report_list_entry(const struct list_entry *entry)
{
    return json_pack("{so so ss sb}", "owner", report_text(entry->owner), "sender",
                     report_text(entry->sender), "kind", list_kind_names[entry->kind],
                     "unauthenticated", entry->unauthenticated);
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
