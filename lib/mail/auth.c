#include "mail/auth.h"

#include <libpsl.h>

#include "mail/bounds.h"
#include "mail/mime/syntax.h"

enum {
    DOMAIN_SIZE = 256
};

static const struct method {
    const char *name;
    const char *property, *lesser_property; /* that name the domain which was checked */
} methods[] = {
    { "spf", "smtp.mailfrom", "smtp.helo" },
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
    if (id.len == 0 || authserv_id == NULL || !span_is_fold(id, authserv_id))
        return;
    while (value.len > 0)
        add_result(builder, syntax_cut(&value, ";"));
}

/* NULL if the name is too long, or is a public suffix. */
static const char *registrable_domain(struct span domain, char copy[DOMAIN_SIZE])
{
    if (domain.len == 0 || domain.len >= DOMAIN_SIZE)
        return NULL;
    memcpy(copy, domain.data, domain.len);
    copy[domain.len] = '\0';
    return psl_registrable_domain(psl_builtin(), copy);
}

bool auth_is_aligned(struct span records, struct span address)
{
    char author_copy[DOMAIN_SIZE], checked_copy[DOMAIN_SIZE];
    if (records.len == 0 || !span_has(address, "@"))
        return false;
    const char *author = registrable_domain(span_after_last(address, '@'), author_copy);
    while (author != NULL && records.len > 0) {
        struct span record = span_cut(&records, '\n');
        span_cut(&record, '\t');
        if (!span_is(span_cut(&record, '\t'), "pass"))
            continue;
        const char *checked = registrable_domain(record, checked_copy);
        if (checked != NULL && strcmp(checked, author) == 0)
            return true;
    }
    return false;
}
