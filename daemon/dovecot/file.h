/* Reads one spooled report. ERROR_UNAVAILABLE means that a later try may work; any other error,
 * that the file never will. */
#ifndef DAEMON_DOVECOT_FILE_H
#define DAEMON_DOVECOT_FILE_H
#include "filter/filter.h"

struct spooled_report {
    enum label label;
    char user[USER_SIZE]; /* resolved */
    struct sample *sample;
};

/* Succeeds only if the file is whole and its owner may speak for the user. The caller frees the
 * sample. */
bool spool_file_read(int folder, const char *name, struct filter *filter,
                     struct spooled_report *report, struct error *err);

/* The resolved user whom a report or draft names, rightly or not. */
bool spool_file_user(int folder, const char *name, struct filter *filter, char user[USER_SIZE],
                     struct error *err);
#endif
