/* Converts each type of value from and to text. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/when.h"
#include "config/address.h"
#include "config/keys.h"

struct unit {
    const char *name;
    int64_t factor;
};

/* Largest first. */
static const struct unit size_units[] = {
    { "T", INT64_C(1) << 40 }, { "G", 1 << 30 }, { "M", 1 << 20 }, { "K", 1 << 10 }, { "", 1 },
};
static const struct unit time_units[] = {
    { "d", WHEN_DAY }, { "h", WHEN_HOUR }, { "m", 60 }, { "s", 1 }
};

const char *const outgoing_names[OUTGOING_COUNT] = { "off", "warn", "hold", "defer" };

static bool is_not(struct span text, const char *expected, struct error *err)
{
    return error_set(err, ERROR_INVALID, "\"%.*s\" is not %s", (int)text.len, text.data, expected);
}

static void format_number(enum key_type type, int64_t value, char *out, size_t size)
{
    if (type == KEY_COUNT || value == 0) {
        snprintf(out, size, "%" PRId64, value);
        return;
    }
    const struct unit *unit = type == KEY_SIZE ? size_units : time_units;
    while (value % unit->factor != 0)
        unit++;
    snprintf(out, size, "%" PRId64 "%s", value / unit->factor, unit->name);
}

static bool parse_size(struct span text, int64_t *bytes, struct error *err)
{
    size_t len = 0;
    while (len < text.len && ascii_is_digit(text.data[len]))
        len++;
    struct span name = text, digits = span_take(&name, len);
    name = span_trim(name);
    if (name.len > 0 && ascii_lower(name.data[name.len - 1]) == 'b')
        name.len--;
    for (size_t i = 0; i < COUNT_OF(size_units); i++) {
        int64_t factor = size_units[i].factor;
        if (span_is_fold(name, size_units[i].name) &&
            text_to_int(digits, 0, INT64_MAX / factor, bytes)) {
            *bytes *= factor;
            return true;
        }
    }
    return is_not(text, "a size, such as 500M or 2G", err);
}

static bool parse_number(const struct key *key, struct span text, int64_t *value, struct error *err)
{
    int64_t number = 0;
    if (key->type == KEY_SIZE && !parse_size(text, &number, err))
        return false;
    if (key->type == KEY_DURATION && !when_parse_duration(text, &number, err))
        return false;
    if (key->type == KEY_COUNT && !text_to_int(text, INT64_MIN, INT64_MAX, &number))
        return is_not(text, "a whole number", err);
    if (number < key->min || number > key->max) {
        char min[32], max[32];
        format_number(key->type, key->min, min, sizeof min);
        format_number(key->type, key->max, max, sizeof max);
        return error_set(err, ERROR_INVALID, "%.*s is not between %s and %s", (int)text.len,
                         text.data, min, max);
    }
    *value = number;
    return true;
}

static bool parse_mode(struct span text, int64_t *value, struct error *err)
{
    int64_t mode = 0;
    size_t i = 0;
    for (; i < text.len && mode <= 0777 && text.data[i] >= '0' && text.data[i] <= '7'; i++)
        mode = mode * 8 + (text.data[i] - '0');
    if (i < 3 || i < text.len || mode > 0777)
        return is_not(text, "an octal file mode, such as 0660", err);
    *value = mode;
    return true;
}

static bool parse_switch(struct span text, bool *value, struct error *err)
{
    static const char *const words[] = { "no", "yes", "off", "on", "false", "true", "0", "1" };
    int choice = text_choice(text, words, COUNT_OF(words));
    if (choice < 0)
        return is_not(text, "yes or no", err);
    *value = choice % 2 == 1;
    return true;
}

static bool parse_outgoing(struct span text, enum outgoing_policy *value, struct error *err)
{
    int choice = text_choice(text, outgoing_names, OUTGOING_COUNT);
    if (choice < 0)
        return is_not(text, "off, warn, hold or defer", err);
    *value = (enum outgoing_policy)choice;
    return true;
}

static bool parse_probability(const struct key *key, struct span text, double *value,
                              struct error *err)
{
    bool optional = key->type == KEY_THRESHOLD;
    if (optional && (text.len == 0 || span_is_fold(text, "off"))) {
        *value = 0;
        return true;
    }
    if (text_to_double(text, optional ? 0 : DBL_MIN, 1, value))
        return true;
    return is_not(text,
                  optional ? "a probability up to 1, or off" : "a probability above 0 and up to 1",
                  err);
}

static bool check_characters(enum key_type type, struct span text, struct error *err)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c < ' ' && c != '\t')
            return error_set(err, ERROR_INVALID, "the value holds a control character");
        if (type == KEY_ASCII && (c < ' ' || c > '~'))
            return is_not(text, "printable ASCII", err);
        if (type == KEY_HEADER_NAME && (c <= ' ' || c > '~' || c == ':'))
            return is_not(text, "a header name", err);
    }
    return true;
}

static bool parse_text(const struct key *key, struct span text, char *value, struct error *err)
{
    size_t max = key->max > 0 ? (size_t)key->max : CONFIG_TEXT_SIZE - 1;
    if (key->type == KEY_SOCKET_PATH) {
        max = ADDRESS_MAX_PATH;
        if (span_is_fold(text, "off"))
            text.len = 0;
    }
    if (text.len > max)
        return error_set(err, ERROR_INVALID, "the value is longer than %zu bytes", max);
    if (text.len == 0 && key->min > 0)
        return error_set(err, ERROR_INVALID, "the value may not be empty");
    if (!check_characters(key->type, text, err))
        return false;
    char clean[CONFIG_TEXT_SIZE];
    text_copy_printable(clean, sizeof clean, text);
    if (key->type == KEY_UTF8 && !span_is(text, clean))
        return is_not(text, "printable UTF-8", err);
    memset(value, 0, CONFIG_TEXT_SIZE);
    memcpy(value, text.data, text.len);
    struct listen_address address;
    return key->type != KEY_ADDRESS || listen_address_parse(value, &address, err);
}

bool key_parse(const struct key *key, struct span text, struct config *config, struct error *err)
{
    void *value = (char *)config + key->offset;
    switch (key->type) {
    case KEY_SWITCH:
        return parse_switch(text, value, err);
    case KEY_OUTGOING:
        return parse_outgoing(text, value, err);
    case KEY_PROBABILITY:
    case KEY_THRESHOLD:
        return parse_probability(key, text, value, err);
    case KEY_COUNT:
    case KEY_DURATION:
    case KEY_SIZE:
        return parse_number(key, text, value, err);
    case KEY_MODE:
        return parse_mode(text, value, err);
    default:
        return parse_text(key, text, value, err);
    }
}

void key_format(const struct key *key, const struct config *config, char out[CONFIG_TEXT_SIZE])
{
    const void *value = (const char *)config + key->offset;
    switch (key->type) {
    case KEY_SWITCH:
        snprintf(out, CONFIG_TEXT_SIZE, "%s", *(const bool *)value ? "yes" : "no");
        break;
    case KEY_OUTGOING:
        snprintf(out, CONFIG_TEXT_SIZE, "%s", outgoing_names[*(const enum outgoing_policy *)value]);
        break;
    case KEY_PROBABILITY:
    case KEY_THRESHOLD:
        if (*(const double *)value > 0)
            snprintf(out, CONFIG_TEXT_SIZE, "%.15g", *(const double *)value);
        else
            snprintf(out, CONFIG_TEXT_SIZE, "off");
        break;
    case KEY_COUNT:
    case KEY_DURATION:
    case KEY_SIZE:
        format_number(key->type, *(const int64_t *)value, out, CONFIG_TEXT_SIZE);
        break;
    case KEY_MODE:
        snprintf(out, CONFIG_TEXT_SIZE, "%04o", (unsigned)*(const int64_t *)value);
        break;
    default:
        snprintf(out, CONFIG_TEXT_SIZE, "%s", (const char *)value);
    }
}
