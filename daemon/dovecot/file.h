/* Reads one spooled report. ERROR_UNAVAILABLE means that a later try may work; any other error,
 * that the file never will. */
#ifndef DAEMON_DOVECOT_FILE_H
#define DAEMON_DOVECOT_FILE_H
#include "daemon/core/feedback_list.h"

/* Adds it to the list, if the file is whole and its owner may report for the user. */
bool spool_file_read(int folder, const char *name, struct filter *filter,
                     struct feedback_list *list, struct error *err);

/* The resolved user whom a report or draft names, whoever wrote it. */
bool spool_file_user(int folder, const char *name, struct filter *filter, char user[USER_SIZE],
                     struct error *err);
#endif
