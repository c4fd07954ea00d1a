/* Reads the body of a bulk import as it arrives, and keeps only each message's sample. The body
 * repeats a line "spam|ham LENGTH USER" and LENGTH bytes. */
#ifndef DAEMON_HTTP_BULK_H
#define DAEMON_HTTP_BULK_H
#include <jansson.h>

#include "filter/filter.h"

/* NULL without memory. */
struct bulk *bulk_new(struct filter *filter);

/* Where the bytes are cut makes no difference. bulk_learn() reports a fault in them. */
void bulk_feed(struct bulk *bulk, struct span bytes);

/* Learns the messages, and gives {"items": [...]} with an outcome or an error for each. NULL if
 * the body is malformed or they cannot be stored. */
json_t *bulk_learn(struct bulk *bulk, int64_t batch, struct error *err);

/* NULL is allowed. */
void bulk_free(struct bulk *bulk);
#endif
