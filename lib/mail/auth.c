#include "mail/auth.h"

#include "mail/bounds.h"
#include "mail/domain.h"
#include "mail/mime/syntax.h"
#include "mail/route.h"

static const struct method {
    const char *name;
    const char *property, *lesser_property; /* that name the domain which was checked */
} methods[] = {
    { "spf", "smtp.mailfrom", "smtp.mailfrom" }, /* a pass for the HELO name proves no author */
    { "dkim", "header.d", "header.i" },
    { "dmarc", "header.from", "header.from" },
};

/* Takes "key=value", with blanks and comments allowed around each. */
static struct span take_pair(struct span *rest, struct span *value)
{
    struct span before = syntax_cut(rest, "=");
    *value = span_unquote(syntax_take_word(rest));
    return syntax_take_word(&before);
}

/* Takes "method=result" off a statement. NULL for any other method. */
static const struct method *take_method(struct span *statement, struct span *result)
{
    struct span key = take_pair(statement, result);
    struct span name = span_cut(&key, '/'); /* a version may follow */
    for (size_t i = 0; result->len > 0 && i < COUNT_OF(methods); i++)
        if (span_is_fold(name, methods[i].name))
            return &methods[i];
    return NULL;
}

static void add_result(struct sample_builder *builder, const struct method *method,
                       struct span result, struct span statement)
{
    struct span domain = { 0 };
    while (statement.len > 0) {
        struct span value, key = take_pair(&statement, &value);
        if (span_is_fold(key, method->property) ||
            (domain.len == 0 && span_is_fold(key, method->lesser_property)))
            domain = span_after_last(value, '@');
    }
    struct span columns[] = { span_of(method->name), result, domain };
    struct buf *records = &builder->field[SAMPLE_AUTH].buf;
    size_t start = records->len;
    builder_add_record(builder, SAMPLE_AUTH, LIMIT_AUTH, columns, COUNT_OF(columns));
    if (records->len > start)
        ascii_lower_all(records->data + start, records->len - start);
}

/* Takes the authserv-id off a value, and tells whether it is this one. */
static bool take_id(struct span *value, const char *authserv_id)
{
    struct span head = syntax_cut(value, ";");
    struct span id = span_unquote(syntax_take_word(&head));
    struct span job = id; /* OpenDKIM and OpenDMARC can add "/JOBID" */
    return id.len > 0 &&
           (span_is_fold(id, authserv_id) || span_is_fold(span_cut(&job, '/'), authserv_id));
}

void auth_read_header(struct auth_reader *reader, struct sample_builder *builder, struct span name,
                      struct span value)
{
    if (reader->authserv_id == NULL)
        return;
    if (reader->scope == AUTH_ABOVE_ENTRY && span_is(name, "received") && !route_is_internal(value))
        reader->scope = AUTH_NOWHERE;
    else if (span_is(name, "authentication-results") && take_id(&value, reader->authserv_id))
        while (value.len > 0) {
            struct span statement = syntax_cut(&value, ";"), result;
            const struct method *method = take_method(&statement, &result);
            if (method != NULL && (reader->scope != AUTH_NOWHERE || !span_is_fold(result, "pass")))
                add_result(builder, method, result, statement);
        }
}

static bool is_aligned(struct span domain, const char *author)
{
    char checked[DOMAIN_SIZE];
    return domain_normalize(domain, checked) &&
           strcmp(domain_registrable(checked), domain_registrable(author)) == 0;
}

enum auth auth_result(const struct sample *sample)
{
    struct span records = sample->field[SAMPLE_AUTH], from = sample->field[SAMPLE_FROM];
    char author[DOMAIN_SIZE];
    /* Of several authors, the verifier and the mail client may each have taken another. */
    bool provable = records.len > 0 && span_has(from, "@") &&
                    sample->field[SAMPLE_OTHER_FROM].len == 0 &&
                    domain_normalize(span_after_last(from, '@'), author);
    bool passed = false;
    while (records.len > 0) {
        struct span domain = span_cut(&records, '\n');
        bool dmarc = span_is(span_cut(&domain, '\t'), "dmarc");
        struct span result = span_cut(&domain, '\t');
        if (dmarc && span_is(result, "fail"))
            return AUTH_FAILED;
        passed |= provable && span_is(result, "pass") &&
                  ((dmarc && domain.len == 0) || is_aligned(domain, author));
    }
    return passed ? AUTH_PASSED : AUTH_NONE;
}
