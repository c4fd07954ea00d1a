/* Takes URLs apart as browsers do. */
#ifndef MAIL_URL_H
#define MAIL_URL_H
#include "base/buf.h"

struct url {
    struct span scheme; /* with its colon */
    struct span host;   /* as it is written */
    struct span path;   /* with the query and the fragment */
    bool has_user;      /* as in https://bank.example@evil.example/ */
};

/* Where `bare` is set, the text may start with its host. */
struct url url_parse(struct span text, bool bare);

/* Appends the text with its percent escapes undone. */
void url_add_decoded(struct buf *out, struct span text);
#endif
