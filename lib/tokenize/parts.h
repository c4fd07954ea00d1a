/* The parts of a message besides its prose. Each adds its features within a budget of its own. */
#ifndef TOKENIZE_PARTS_H
#define TOKENIZE_PARTS_H
#include "tokenize/collect.h"

/* Header fields, but for those that depend on delivery, the mail client or the date. */
void collect_headers(struct tokenizer *tokenizer);

/* The sender's name and addresses, and the results of authentication. */
void collect_sender(struct tokenizer *tokenizer);

/* The client and the relays before it. */
void collect_route(struct tokenizer *tokenizer);

/* Links and images, of SAMPLE_LINKS or SAMPLE_ATTACHED_LINKS. */
void collect_links(struct tokenizer *tokenizer, enum sample_field list);

/* MIME parts and their file names. */
void collect_attachments(struct tokenizer *tokenizer);
#endif
