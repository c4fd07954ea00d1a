#include "mail/auth.h"

#include "mail/bounds.h"
#include "mail/domain.h"
#include "mail/mime/syntax.h"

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

static void add_result(struct sample_builder *builder, struct span statement)
{
    struct span result, domain = { 0 }, key = take_pair(&statement, &result);
    struct span name = span_cut(&key, '/'); /* a version may follow */
    const struct method *method = NULL;
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (span_is_fold(name, methods[i].name))
            method = &methods[i];
    if (method == NULL || result.len == 0)
        return;

    while (statement.len > 0) {
        struct span value;
        key = take_pair(&statement, &value);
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

void auth_add_results(struct sample_builder *builder, struct span value, const char *authserv_id)
{
    struct span head = syntax_cut(&value, ";");
    struct span id = span_unquote(syntax_take_word(&head));
    struct span job = id; /* OpenDKIM and OpenDMARC can add "/JOBID" */
    if (id.len == 0 || authserv_id == NULL ||
        !(span_is_fold(id, authserv_id) || span_is_fold(span_cut(&job, '/'), authserv_id)))
        return;
    while (value.len > 0)
        add_result(builder, syntax_cut(&value, ";"));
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
