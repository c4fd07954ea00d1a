/* Turns a command line into a call, or into help. */
#ifndef CHAFFCTL_PARSE_H
#define CHAFFCTL_PARSE_H
#include <stdio.h>

#include "tools/chaffctl/command.h"

struct parsed {
    struct call call;                   /* its command is NULL until the words name one */
    const char *group;                  /* the first word of a two-word command */
    const struct option_spec *awaiting; /* the last word is an option that lacks its value */
};

/* Takes an unfinished line too. Every error is one of usage. Free the result either way. */
bool parse_words(struct parsed *parsed, char *const *words, size_t count, struct error *err);

/* Refuses an unfinished line, and operands that the command does not take. */
bool parse_finish(struct parsed *parsed, struct error *err);

void parse_free(struct parsed *parsed);

/* The command's word for the operand at this place, such as "[FILE...]"; empty if there is none. */
struct span operand_form(const struct command *command, size_t place);

/* A command's name after that of its group, which may be NULL. NULL if it is not of that group. */
const char *name_in_group(const struct command *command, const char *group);

/* Whether a placeholder lists choices, as a|b does. Upper case, as in ID|FILE, does not. */
bool lists_choices(struct span placeholder);

/* Lists the commands of a group, or with NULL all. */
void help_overview(FILE *out, const char *group);

void help_command(const struct command *command);

/* Prints, one a line, what the last of the words could become. Nothing means a file name. */
void help_complete(char *const *words, size_t count);
#endif
