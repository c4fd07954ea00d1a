/* Why a call failed, in words that an operator can act on. Functions that take a struct error
 * fill it exactly when they return false or NULL. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H
#include <stdbool.h>
#include <stddef.h>

/* Front ends map these to HTTP statuses and exit codes. */
enum error_kind {
    ERROR_INVALID = 1, /* the request or file is wrong */
    ERROR_DENIED,      /* the caller may not do this */
    ERROR_MISSING,     /* no such scan, user, token or file */
    ERROR_CONFLICT,    /* not in the present state */
    ERROR_TOO_LARGE,   /* past a stated limit */
    ERROR_UNAVAILABLE, /* disk, database, memory or load; a later try may work */
    ERROR_DAMAGED,     /* stored data that cannot be read */
};

struct error {
    enum error_kind kind;
    char text[512]; /* valid UTF-8 without control characters */
};

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Both yield false, so that a failing function can `return error_set(...)`. */
#define error_set(err, kind, ...) (error_format(err, kind, __VA_ARGS__), error_false())
#define error_no_memory(err) error_set(err, ERROR_UNAVAILABLE, "out of memory")

/* Inline, so that static analysis sees the result. */
static inline bool error_false(void)
{
    return false;
}

/* Passes on the result of an allocation, and fills in the error if it is NULL. */
static inline void *or_no_memory(void *allocated, struct error *err)
{
    if (allocated == NULL)
        error_no_memory(err);
    return allocated;
}
#endif
