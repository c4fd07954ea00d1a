/* Reads the daemon's JSON. A path is keys separated by dots, as "learned.spam". What is missing or
 * of another type reads as NULL, "", 0 or false. Everything is borrowed from the object. */
#ifndef CHAFFCTL_FIELDS_H
#define CHAFFCTL_FIELDS_H
#include <jansson.h>

#include "base/span.h"

json_t *field_at(const json_t *object, struct span path);
json_t *field(const json_t *object, const char *path);
const char *field_text(const json_t *object, const char *path);
long long field_int(const json_t *object, const char *path);
double field_number(const json_t *object, const char *path);
bool field_flag(const json_t *object, const char *path);

/* The text, or `otherwise` if it is empty. */
const char *field_text_or(const json_t *object, const char *path, const char *otherwise);

/* Sets a member to text of any bytes. NULL sets nothing. */
void field_set_text(json_t *object, const char *key, const char *text);

/* Runs the statement that follows for each element of an array. */
#define FOR_EACH(item, array)                                                                      \
    for (size_t item##_index = 0; ((item) = json_array_get(array, item##_index)); item##_index++)
#endif
