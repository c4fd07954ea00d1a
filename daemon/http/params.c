#include "daemon/http/params.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "base/when.h"
#include "filter/sweep.h"
#include "report/report.h"

_Static_assert(PARAM_COUNT <= 64, "a param_set has one bit for each parameter");

enum type {
    TYPE_TEXT,
    TYPE_FLAG,
    TYPE_COUNT, /* from 1 to max */
    TYPE_FRACTION,
    TYPE_TIME,
    TYPE_DURATION,
    TYPE_CHOICE,  /* one of max names */
    TYPE_CHOICES, /* several, parted by commas */
};

static const char *const claimed_sources[] = {
    [SOURCE_REPORT] = "report", [SOURCE_IMPORT] = "import", [SOURCE_IMPLIED] = "implied"
};
static const char *const given_labels[] = { [LABEL_HAM] = "ham", [LABEL_SPAM] = "spam" };
static const char *const listed_kinds[] = {
    [ENTRY_FEEDBACK] = "feedback", [ENTRY_BATCH] = "batch", [ENTRY_UNDO] = "undo"
};

static const struct spec {
    const char *name;
    enum type type;
    int64_t max;
    const char *const *choices;
} specs[PARAM_COUNT] = {
    [PARAM_USER] = { .name = "user" },
    [PARAM_RECIPIENT] = { .name = "recipient" },
    [PARAM_CLIENT] = { .name = "client" },
    [PARAM_CLIENT_NAME] = { .name = "client_name" },
    [PARAM_HELO] = { .name = "helo" },
    [PARAM_FROM] = { .name = "from" },
    [PARAM_QUEUE_ID] = { .name = "queue_id" },
    [PARAM_MTA] = { "mta", .type = TYPE_FLAG },
    [PARAM_DELIVERY] = { "delivery", .type = TYPE_FLAG },
    [PARAM_RECORD] = { "record", .type = TYPE_FLAG },
    [PARAM_ID] = { .name = "id" },
    [PARAM_BATCH] = { "batch", TYPE_COUNT, .max = INT64_MAX },
    [PARAM_SOURCE] = { "source", TYPE_CHOICE, COUNT_OF(claimed_sources), claimed_sources },
    [PARAM_IF_JUNKED] = { "if_junked", .type = TYPE_FLAG },
    [PARAM_SOURCES] = { "source", TYPE_CHOICES, SOURCE_COUNT, source_names },
    [PARAM_ENTRY_KINDS] = { "kind", TYPE_CHOICES, COUNT_OF(listed_kinds), listed_kinds },
    [PARAM_NOTE] = { .name = "note" },
    [PARAM_SINCE] = { "since", .type = TYPE_TIME },
    [PARAM_UNTIL] = { "until", .type = TYPE_TIME },
    [PARAM_TIME] = { "time", .type = TYPE_TIME },
    [PARAM_LIMIT] = { "limit", TYPE_COUNT, .max = REPORT_MAX_PAGE },
    [PARAM_CURSOR] = { .name = "cursor" },
    [PARAM_DRY_RUN] = { "dry_run", .type = TYPE_FLAG },
    [PARAM_FORCE] = { "force", .type = TYPE_FLAG },
    [PARAM_SENDER] = { .name = "sender" },
    [PARAM_SEARCH] = { .name = "q" },
    [PARAM_VERDICTS] = { "verdict", TYPE_CHOICES, VERDICT_COUNT, verdict_names },
    [PARAM_MESSAGE_ID] = { .name = "message_id" },
    [PARAM_DAYS] = { "days", TYPE_COUNT, .max = STATS_MAX_DAYS },
    [PARAM_BY] = { "by", TYPE_CHOICE, RANKING_COUNT, ranking_names },
    [PARAM_FALSE_POSITIVES] = { .name = "false_positives" },
    [PARAM_THRESHOLD] = { "threshold", .type = TYPE_FRACTION },
    [PARAM_PERSONAL_ONLY] = { "personal_only", .type = TYPE_FLAG },
    [PARAM_TO] = { .name = "to" },
    [PARAM_OWNER] = { .name = "owner" },
    [PARAM_LIST_KIND] = { "kind", TYPE_CHOICE, LIST_KIND_COUNT, list_kind_names },
    [PARAM_UNAUTHENTICATED] = { "unauthenticated", .type = TYPE_FLAG },
    [PARAM_ROLE] = { "role", TYPE_CHOICE, ROLE_COUNT, role_names },
    [PARAM_TTL] = { "ttl", .type = TYPE_DURATION },
    [PARAM_TOKEN] = { "token", TYPE_COUNT, .max = INT64_MAX },
    [PARAM_PASSWORD] = { .name = "password" },
    [PARAM_SWEEP] = { "sweep", TYPE_COUNT, .max = INT64_MAX },
    [PARAM_LABEL] = { "label", TYPE_CHOICE, COUNT_OF(given_labels), given_labels },
    [PARAM_OUTCOME] = { "outcome", TYPE_CHOICE, SWEEP_OUTCOME_COUNT, sweep_outcome_names },
};

enum param param_find(param_set known, struct span name)
{
    enum param param = 0;
    while (param < PARAM_COUNT && !(known & PARAM_BIT(param) && span_is(name, specs[param].name)))
        param++;
    return param;
}

bool params_has(const struct params *params, enum param param)
{
    return (params->given & PARAM_BIT(param)) != 0;
}

static void add_listed(struct buf *list, const char *name)
{
    if (name != NULL)
        buf_printf(list, "%s%s", list->len > 0 ? ", " : "", name);
}

static bool refuse_unknown(param_set known, const char *what, const char *name, struct error *err)
{
    struct buf names = { 0 };
    for (enum param param = 0; param < PARAM_COUNT; param++)
        if (known & PARAM_BIT(param))
            add_listed(&names, specs[param].name);
    error_format(err, ERROR_INVALID, "unknown %s \"%.60s\"; this route takes %s", what, name,
                 names.len > 0 ? buf_text(&names) : "none");
    buf_free(&names);
    return false;
}

static bool read_choice(const struct spec *spec, struct span text, int64_t *choice,
                        struct error *err)
{
    *choice = text_choice(text, spec->choices, (size_t)spec->max);
    if (*choice >= 0)
        return true;
    struct buf names = { 0 };
    for (int64_t i = 0; i < spec->max; i++)
        add_listed(&names, spec->choices[i]);
    error_format(err, ERROR_INVALID, "expected one of %s", buf_text(&names));
    buf_free(&names);
    return false;
}

static bool read_choices(const struct spec *spec, struct span text, int64_t *bits,
                         struct error *err)
{
    do {
        int64_t choice;
        if (!read_choice(spec, span_trim(span_cut(&text, ',')), &choice, err))
            return false;
        *bits |= INT64_C(1) << choice;
    } while (text.len > 0);
    return true;
}

static bool read_flag(struct span text, int64_t *flag, struct error *err)
{
    static const char *const words[] = { "0", "1", "false", "true" };
    int choice = text_choice(text, words, COUNT_OF(words));
    *flag = choice % 2;
    return choice >= 0 || error_set(err, ERROR_INVALID, "expected 1, 0, true or false");
}

static bool read_value(const struct spec *spec, struct param_value *value, struct error *err)
{
    struct span text = span_of(value->text);
    if (text.len > PARAM_MAX_TEXT)
        return error_set(err, ERROR_INVALID, "longer than %d bytes", PARAM_MAX_TEXT);
    switch (spec->type) {
    case TYPE_TEXT:
        break;
    case TYPE_FLAG:
        return read_flag(text, &value->number, err);
    case TYPE_COUNT:
        return text_to_int(text, 1, spec->max, &value->number) ||
               error_set(err, ERROR_INVALID, "expected a whole number from 1 to %lld",
                         (long long)spec->max);
    case TYPE_FRACTION:
        return (text_to_double(text, 0, 1, &value->fraction) && value->fraction > 0) ||
               error_set(err, ERROR_INVALID, "expected a number above 0 and at most 1");
    case TYPE_TIME:
        if (!when_parse(text, time(NULL), &value->number, err))
            return false;
        /* To a query, 0 means that there is no bound. */
        value->number = value->number > 0 ? value->number : 1;
        break;
    case TYPE_DURATION:
        return when_parse_duration(text, &value->number, err);
    case TYPE_CHOICE:
        return read_choice(spec, text, &value->number, err);
    case TYPE_CHOICES:
        return read_choices(spec, text, &value->number, err);
    }
    return true;
}

static bool mark_given(struct params *params, enum param param, struct error *err)
{
    if (params_has(params, param) && param != PARAM_RECIPIENT)
        return error_set(err, ERROR_INVALID, "%s: given twice", specs[param].name);
    params->given |= PARAM_BIT(param);
    return true;
}

bool params_add(struct params *params, enum param param, const char *text, struct error *err)
{
    if (!mark_given(params, param, err))
        return false;
    params->of[param].text = text;
    if (!read_value(&specs[param], &params->of[param], err))
        return error_set(err, err->kind, "%s: %s", specs[param].name, err->text);
    return param != PARAM_RECIPIENT || array_add(&params->recipients, text) || error_no_memory(err);
}

bool params_unescape(char *text, struct error *err)
{
    char *out = text;
    for (const char *in = text; *in != '\0'; out++) {
        if (*in != '%') {
            *out = *in++;
            continue;
        }
        if (ascii_hex_value(in[1]) < 0 || ascii_hex_value(in[2]) < 0)
            return error_set(err, ERROR_INVALID, "a %% must be followed by two hex digits");
        *out = (char)(ascii_hex_value(in[1]) * 16 + ascii_hex_value(in[2]));
        if (*out == '\0')
            return error_set(err, ERROR_INVALID, "%%00 is not allowed");
        in += 3;
    }
    *out = '\0';
    return true;
}

bool params_read_query(struct params *params, param_set known, char *query, struct error *err)
{
    for (char *name; (name = strtok_r(query, "&", &query)) != NULL;) {
        char *value = strchrnul(name, '=');
        if (*value == '=')
            *value++ = '\0';
        enum param param = param_find(known, span_of(name));
        if (param == PARAM_COUNT)
            return refuse_unknown(known, "parameter", name, err);
        if (!params_unescape(value, err))
            return error_set(err, err->kind, "%s: %s", name, err->text);
        if (!params_add(params, param, value, err))
            return false;
    }
    return true;
}

static bool read_member(struct params *params, enum param param, const json_t *value,
                        struct error *err)
{
    const struct spec *spec = &specs[param];
    const char *expected = "a string";
    if (json_is_null(value))
        return mark_given(params, param, err);
    if (spec->type == TYPE_FLAG) {
        if (json_is_boolean(value))
            return params_add(params, param, json_is_true(value) ? "1" : "0", err);
        expected = "true or false";
    } else if (spec->type == TYPE_FRACTION) {
        double fraction = json_number_value(value);
        params->of[param].fraction = fraction;
        if (fraction > 0 && fraction <= 1)
            return mark_given(params, param, err);
        expected = "a number above 0 and at most 1, or null";
    } else if (json_is_string(value)) {
        return params_add(params, param, json_string_value(value), err);
    } else if (spec->type == TYPE_DURATION) {
        expected = "a string such as \"12h\"";
    }
    return error_set(err, ERROR_INVALID, "%s: expected %s", spec->name, expected);
}

bool params_read_json(struct params *params, param_set known, json_t *object, struct error *err)
{
    if (!json_is_object(object))
        return error_set(err, ERROR_INVALID, "the body must be a JSON object");
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        const char *name = json_object_iter_key(at);
        enum param param = param_find(known, span_of(name));
        if (param == PARAM_COUNT)
            return refuse_unknown(known, "member", name, err);
        if (!read_member(params, param, json_object_iter_value(at), err))
            return false;
    }
    return true;
}

bool params_require(const struct params *params, param_set required, struct error *err)
{
    for (enum param param = 0; param < PARAM_COUNT; param++) {
        const char *text = params->of[param].text;
        if (required & PARAM_BIT(param) && (text == NULL || text[0] == '\0'))
            return error_set(err, ERROR_INVALID, "%s: required", specs[param].name);
    }
    return true;
}
