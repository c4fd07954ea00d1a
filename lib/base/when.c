#include "base/when.h"

#include <string.h>
#include <time.h>

#include "base/text.h"

bool when_parse_duration(struct span text, int64_t *seconds, struct error *err)
{
    static const char *const units[] = { "s", "m", "h", "d", "w", "y" };
    static const int64_t lengths[] = { 1, 60, WHEN_HOUR, WHEN_DAY, 7 * WHEN_DAY, 365 * WHEN_DAY };
    text = span_trim(text);
    if (span_is(text, "0")) {
        *seconds = 0;
        return true;
    }
    if (text.len >= 2) {
        int unit =
            text_choice((struct span){ text.data + text.len - 1, 1 }, units, COUNT_OF(units));
        struct span digits = span_trim((struct span){ text.data, text.len - 1 });
        int64_t count;
        if (unit >= 0 && text_to_int(digits, 0, INT32_MAX, &count)) {
            *seconds = count * lengths[unit];
            return true;
        }
    }
    return error_set(err, ERROR_INVALID, "\"%.*s\" is not a duration such as 90s, 12h or 3d",
                     (int)text.len, text.len > 0 ? text.data : "");
}

/* Reads what may follow a date: the time of day. Returns what is left. */
static const char *parse_clock(const char *rest, struct tm *fields)
{
    if (*rest != 'T' && *rest != ' ')
        return rest;
    rest = strptime(rest + 1, "%H:%M", fields);
    if (rest != NULL && *rest == ':')
        rest = strptime(rest + 1, "%S", fields);
    if (rest != NULL && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    return rest;
}

static bool parse_timestamp(const char *text, int64_t *time)
{
    struct tm fields = { .tm_isdst = -1 }, zone = { 0 };
    const char *rest = strptime(text, "%Y-%m-%d", &fields);
    if (rest == NULL || fields.tm_year < 70 || (rest = parse_clock(rest, &fields)) == NULL)
        return false;
    struct tm normal = fields;
    int64_t as_utc = timegm(&normal);
    if (normal.tm_mon != fields.tm_mon) /* such as 30 February */
        return false;
    if (*rest == '\0') {
        *time = mktime(&fields);
        return true;
    }
    rest = strptime(rest, " %z", &zone);
    *time = as_utc - zone.tm_gmtoff;
    return rest != NULL && *rest == '\0';
}

bool when_parse(struct span text, int64_t now, int64_t *time, struct error *err)
{
    char copy[64];
    int64_t ago;
    text = span_trim(text);
    /* Nine digits at least, so that 3 or 20261224 is not taken for a moment in 1970. */
    if (text_to_int(text, 100000000, INT64_C(99999999999), time))
        return true;
    if (when_parse_duration(text, &ago, err)) {
        *time = now - ago;
        return true;
    }
    text_copy_printable(copy, sizeof copy, text);
    for (char *c = copy; (c = strpbrk(c, "tz")) != NULL;)
        *c -= 'a' - 'A';
    if (parse_timestamp(copy, time))
        return true;
    return error_set(err, ERROR_INVALID,
                     "\"%.*s\" is not a time such as 2026-12-24, 2026-12-24T18:30:00Z or 3d",
                     (int)text.len, text.len > 0 ? text.data : "");
}

const char *when_format(int64_t time, char out[WHEN_TEXT_SIZE])
{
    time_t seconds = (time_t)time;
    struct tm fields;
    if (gmtime_r(&seconds, &fields) == NULL ||
        strftime(out, WHEN_TEXT_SIZE, "%Y-%m-%dT%H:%M:%SZ", &fields) == 0)
        out[0] = '\0';
    return out;
}

double when_monotonic(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
