/* What the command table says about itself: --help, and the words for bash completion. */
#ifndef CHAFFCTL_HELP_H
#define CHAFFCTL_HELP_H
#include <stdio.h>

#include "tools/chaffctl/command.h"

/* Lists the commands of a group, or with NULL all. */
void help_overview(FILE *out, const char *group);

void help_command(const struct command *command);

/* Prints, one a line, what the last of the words could become. Nothing means a file name. */
void help_complete(char *const *words, size_t count);
#endif
