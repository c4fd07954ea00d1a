/* Turns a command line into a call. */
#ifndef CHAFFCTL_PARSE_H
#define CHAFFCTL_PARSE_H
#include "base/buf.h"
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

/* What follows the group's word in a command's name; NULL if the command is not of that group. */
const char *name_in_group(const struct command *command, const char *group);

/* Whether a placeholder lists choices, as a|b does. Upper case, as in ID|FILE, does not. */
bool lists_choices(struct span placeholder);
#endif
