/* What the command table says about itself: --help, and the words for bash completion. */
#include <string.h>

#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/parse.h"

#define OPTION_COLUMN 26

static void print_options(FILE *out, const char *heading, const struct option_spec *spec)
{
    if (spec == NULL)
        return;
    fprintf(out, "\n%s:\n", heading);
    for (; spec->name != NULL; spec++) {
        int width = fprintf(out, "  --%s %s", spec->name, spec->value != NULL ? spec->value : "");
        if (width >= OPTION_COLUMN) {
            fputc('\n', out);
            width = 0;
        }
        fprintf(out, "%*s%s%s\n", OPTION_COLUMN - width, "", spec->help,
                spec->repeats ? " (may be repeated)" : "");
    }
}

void help_overview(FILE *out, const char *group)
{
    fputs("Usage: chaffctl [--state DIR | --url URL --token-file FILE] [--json] COMMAND\n"
          "\nCommands:\n",
          out);
    for (const struct command *const *each = commands; *each != NULL; each++)
        if (name_in_group(*each, group) != NULL)
            fprintf(out, "  %-15s %s\n", (*each)->name, (*each)->summary);
    print_options(out, "Options", global_options);
    fputs("\n`chaffctl COMMAND --help` explains a command and gives an example.\n", out);
}

void help_command(const struct command *command)
{
    printf("Usage: chaffctl %s%s%s%s\n\n%s.\n", command->name,
           command->options != NULL ? " [OPTION]..." : "", command->operands != NULL ? " " : "",
           command->operands != NULL ? command->operands : "", command->summary);
    if (command->details != NULL)
        printf("\n%s\n", command->details);
    print_options(stdout, "Options", command->options);
    print_options(stdout, "Options of every command", global_options);
    printf("\nExample:\n  %s\n", command->example);
}

static void offer(const char *typed, const char *dashes, struct span word)
{
    char candidate[64];
    snprintf(candidate, sizeof candidate, "%s%.*s", dashes, (int)word.len, word.data);
    if (strncmp(candidate, typed, strlen(typed)) == 0)
        puts(candidate);
}

static void offer_choices(const char *typed, struct span placeholder)
{
    if (lists_choices(placeholder))
        while (placeholder.len > 0)
            offer(typed, "", span_cut(&placeholder, '|'));
}

static void offer_options(const char *typed, const struct option_spec *spec)
{
    for (; spec != NULL && spec->name != NULL; spec++)
        offer(typed, "--", span_of(spec->name));
}

/* Bash drops the repeats of a group's word. */
static void offer_commands(const char *typed, const char *group)
{
    for (const struct command *const *each = commands; *each != NULL; each++) {
        struct span name = span_of(name_in_group(*each, group));
        if (name.len > 0)
            offer(typed, "", span_cut(&name, ' '));
    }
}

static void offer_next(const struct parsed *parsed, const char *typed)
{
    const struct command *command = parsed->call.command;
    if (parsed->awaiting != NULL) {
        offer_choices(typed, span_of(parsed->awaiting->value));
    } else if (typed[0] == '-') {
        offer_options(typed, command != NULL ? command->options : NULL);
        offer_options(typed, global_options);
    } else if (command != NULL) {
        offer_choices(typed, operand_form(command, parsed->call.operand_count));
    } else {
        offer_commands(typed, parsed->group);
    }
}

void help_complete(char *const *words, size_t count)
{
    if (count == 0)
        return;
    struct parsed parsed;
    struct error err;
    if (parse_words(&parsed, words, count - 1, &err))
        offer_next(&parsed, words[count - 1]);
    parse_free(&parsed);
}
