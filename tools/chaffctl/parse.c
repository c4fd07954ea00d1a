#include "tools/chaffctl/parse.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tools/chaffctl/commands.h"

#define MAX_SUGGESTED_LENGTH 32

/* The nearest of several words to a mistyped one. */
struct guess {
    struct span typed, best;
    size_t distance;
};

/* Insertions, deletions, changes and swaps of neighbours count one each. */
static size_t edit_distance(struct span a, struct span b)
{
    size_t d[MAX_SUGGESTED_LENGTH + 1][MAX_SUGGESTED_LENGTH + 1] = { 0 };
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            size_t change = d[i - 1][j - 1] + (ascii_lower(a.data[i - 1]) != b.data[j - 1]);
            size_t insert_or_delete = MIN(d[i - 1][j], d[i][j - 1]) + 1;
            d[i][j] = MIN(change, insert_or_delete);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[a.len][b.len];
}

static void consider(struct guess *guess, struct span word)
{
    struct span typed = guess->typed;
    if (typed.len > MAX_SUGGESTED_LENGTH || word.len > MAX_SUGGESTED_LENGTH)
        return;
    size_t distance = edit_distance(typed, word);
    bool begins =
        typed.len > 2 && typed.len < word.len && !memcmp(typed.data, word.data, typed.len);
    bool near = begins || distance <= (typed.len > 4 ? 2 : 1);
    if (near && (guess->best.len == 0 || distance < guess->distance)) {
        guess->best = word;
        guess->distance = distance;
    }
}

static bool unknown(const char *what, const char *dashes, const struct guess *guess,
                    struct error *err)
{
    error_format(err, ERROR_INVALID, "unknown %s \"%s%.*s\"", what, dashes, (int)guess->typed.len,
                 guess->typed.data);
    if (guess->best.len > 0)
        error_format(err, ERROR_INVALID, "%s; did you mean \"%s%.*s\"?", err->text, dashes,
                     (int)guess->best.len, guess->best.data);
    return false;
}

const char *name_in_group(const struct command *command, const char *group)
{
    if (group == NULL)
        return command->name;
    size_t len = strlen(group);
    bool member = strncmp(command->name, group, len) == 0 && command->name[len] == ' ';
    return member ? command->name + len + 1 : NULL;
}

static bool take_command(struct parsed *parsed, const char *word, struct error *err)
{
    struct guess guess = { .typed = span_of(word) };
    for (const struct command *const *each = commands; *each != NULL; each++) {
        struct span rest = span_of(name_in_group(*each, parsed->group));
        if (rest.len == 0)
            continue;
        struct span first = span_cut(&rest, ' ');
        if (!span_is(first, word)) {
            consider(&guess, first);
            continue;
        }
        if (rest.len > 0)
            parsed->group = word;
        else
            parsed->call.command = *each;
        return true;
    }
    return unknown("command", "", &guess, err);
}

bool lists_choices(struct span placeholder)
{
    return placeholder.len > 0 && placeholder.data[0] >= 'a' && placeholder.data[0] <= 'z';
}

static bool fits(struct span placeholder, const char *word)
{
    if (!lists_choices(placeholder))
        return true;
    while (placeholder.len > 0)
        if (span_is(span_cut(&placeholder, '|'), word))
            return true;
    return false;
}

static bool give(struct parsed *parsed, const struct option_spec *spec, const char *value,
                 struct error *err)
{
    struct call *call = &parsed->call;
    parsed->awaiting = NULL;
    if (spec->value != NULL && !spec->repeats && call_has(call, spec->name))
        return error_set(err, ERROR_INVALID, "--%s is given twice", spec->name);
    /* An unset shell variable must not turn one user's command into the whole site's. */
    if (spec->value != NULL && value[0] == '\0')
        return error_set(err, ERROR_INVALID, "--%s has an empty value", spec->name);
    if (!fits(span_of(spec->value), value))
        return error_set(err, ERROR_INVALID, "--%s takes %s, not \"%s\"", spec->name, spec->value,
                         value);
    call->options[call->option_count++] = (struct given_option){ spec, value };
    return true;
}

static const struct option_spec *find_option(const struct option_spec *spec, struct guess *guess)
{
    for (; spec != NULL && spec->name != NULL; spec++) {
        if (span_is(guess->typed, spec->name))
            return spec;
        consider(guess, span_of(spec->name));
    }
    return NULL;
}

static bool take_option(struct parsed *parsed, const char *word, struct error *err)
{
    if (strcmp(word, "-h") == 0)
        word = "--help";
    if (word[1] != '-')
        return error_set(err, ERROR_INVALID, "unknown option \"%s\"", word);

    struct guess guess = { .typed = { word + 2, strcspn(word + 2, "=") } };
    const struct option_spec *spec = find_option(global_options, &guess);
    if (spec == NULL && parsed->call.command != NULL)
        spec = find_option(parsed->call.command->options, &guess);
    if (spec == NULL)
        return unknown("option", "--", &guess, err);

    const char *equals = strchr(word, '=');
    if (spec->value == NULL)
        return equals == NULL ? give(parsed, spec, "", err)
                              : error_set(err, ERROR_INVALID, "--%s takes no value", spec->name);
    parsed->awaiting = spec;
    return equals == NULL || give(parsed, spec, equals + 1, err);
}

bool parse_words(struct parsed *parsed, char *const *words, size_t count, struct error *err)
{
    *parsed = (struct parsed){ 0 };
    struct call *call = &parsed->call;
    call->operands = calloc(count + 1, sizeof *call->operands);
    call->options = calloc(count + 1, sizeof *call->options);
    if (call->operands == NULL || call->options == NULL)
        return error_no_memory(err);

    bool ok = true, options_ended = false;
    for (size_t i = 0; ok && i < count; i++) {
        const char *word = words[i];
        if (parsed->awaiting != NULL)
            ok = give(parsed, parsed->awaiting, word, err);
        else if (!options_ended && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!options_ended && word[0] == '-' && word[1] != '\0')
            ok = take_option(parsed, word, err);
        else if (call->command != NULL)
            call->operands[call->operand_count++] = word;
        else if (strcmp(word, "help") == 0)
            ok = take_option(parsed, "--help", err);
        else
            ok = take_command(parsed, word, err);
    }
    call->json = call_has(call, "json");
    return ok;
}

static bool repeats(struct span form)
{
    return span_has(form, ".");
}

struct span operand_form(const struct command *command, size_t place)
{
    struct span rest = span_of(command->operands), form = span_cut(&rest, ' ');
    for (; place > 0 && !repeats(form); place--)
        form = span_cut(&rest, ' ');
    return form;
}

static bool check_operands(const struct call *call, struct error *err)
{
    struct span form = { 0 };
    for (size_t i = 0; i < call->operand_count; i++) {
        form = operand_form(call->command, i);
        if (form.len == 0)
            return error_set(err, ERROR_INVALID, "\"%s\" is one argument too many",
                             call->operands[i]);
        if (call->operands[i][0] == '\0' || !fits(form, call->operands[i]))
            return error_set(err, ERROR_INVALID, "expected %.*s, not \"%s\"", (int)form.len,
                             form.data, call->operands[i]);
    }
    struct span next = operand_form(call->command, call->operand_count);
    if (next.len > 0 && next.data[0] != '[' && !repeats(form))
        return error_set(err, ERROR_INVALID, "%s needs %.*s", call->command->name, (int)next.len,
                         next.data);
    return true;
}

bool parse_finish(struct parsed *parsed, struct error *err)
{
    const struct call *call = &parsed->call;
    if (parsed->awaiting != NULL)
        return error_set(err, ERROR_INVALID, "--%s needs a value: %s", parsed->awaiting->name,
                         parsed->awaiting->value);
    if (call_has(call, "state") && call_has(call, "url"))
        return error_set(err, ERROR_INVALID, "give --state or --url, not both");
    if (call_has(call, "url") != call_has(call, "token-file"))
        return error_set(err, ERROR_INVALID, "--url and --token-file go together");
    return check_operands(call, err);
}

void parse_free(struct parsed *parsed)
{
    free((void *)parsed->call.operands);
    free(parsed->call.options);
}
