/* Reads the body of a bulk import as it arrives, and keeps only each message's sample. The body
 * repeats a line "spam|ham LENGTH USER" and LENGTH bytes. */
#ifndef HTTP_BULK_H
#define HTTP_BULK_H
#include "filter/filter.h"

/* NULL without memory. */
struct bulk *bulk_new(struct filter *filter);

/* Where the bytes are cut makes no difference. handle_bulk() reports a fault in them. */
void bulk_feed(struct bulk *bulk, struct span bytes);

/* NULL is allowed. */
void bulk_free(struct bulk *bulk);
#endif
