/* Asks other programs of this host, without a shell. */
#ifndef CHAFFCTL_HOST_PROGRAM_H
#define CHAFFCTL_HOST_PROGRAM_H
#include "base/buf.h"
#include "base/error.h"

/* Appends what the program prints. The words end with NULL; the first is looked for in $PATH, then
 * in /usr/sbin. ERROR_MISSING if it is not installed, and ERROR_INVALID, with its complaint, if it
 * exits with anything but 0. */
bool program_output(const char *const *words, struct buf *out, struct error *err);
#endif
