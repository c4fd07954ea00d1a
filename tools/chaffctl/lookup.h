/* The ways in which a message can be named on the command line. */
#ifndef CHAFFCTL_LOOKUP_H
#define CHAFFCTL_LOOKUP_H
#include "base/buf.h"
#include "base/verdict.h"
#include "tools/chaffctl/command.h"

struct named_message {
    char id[DIGEST_TEXT_SIZE]; /* of its scan; empty if it is a file */
    struct buf bytes;          /* of the file; the caller frees it */
    bool ambiguous;            /* older scans have this Message-ID too */
};

/* Reads a file, or "-", that must hold one message. */
bool lookup_file(const char *path, struct buf *message, struct error *err);

/* Takes a file or "-", else a scan id, else the newest scan with that queue id or Message-ID, among
 * those of --user. */
bool lookup_message(struct call *call, const char *name, struct named_message *message,
                    struct error *err);
#endif
