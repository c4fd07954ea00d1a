#include "tools/chaffctl/fields.h"

#include "base/text.h"

json_t *field_at(const json_t *object, struct span path)
{
    json_t *value = NULL;
    for (; path.len > 0; object = value) {
        struct span key = span_cut(&path, '.');
        value = json_object_getn(object, key.data, key.len);
    }
    return json_is_null(value) ? NULL : value;
}

json_t *field(const json_t *object, const char *path)
{
    return field_at(object, span_of(path));
}

const char *field_text_or(const json_t *object, const char *path, const char *otherwise)
{
    const char *text = json_string_value(field(object, path));
    return text != NULL && text[0] != '\0' ? text : otherwise;
}

const char *field_text(const json_t *object, const char *path)
{
    return field_text_or(object, path, "");
}

long long field_int(const json_t *object, const char *path)
{
    return json_integer_value(field(object, path));
}

double field_number(const json_t *object, const char *path)
{
    return json_number_value(field(object, path));
}

bool field_flag(const json_t *object, const char *path)
{
    const json_t *value = field(object, path);
    return json_is_true(value);
}

void field_set_text(json_t *object, const char *key, const char *text)
{
    if (text != NULL)
        json_object_set_new(object, key, text_json(span_of(text)));
}
