/* chaff-compare: chaffd's ensemble beside the classic text classifiers. */
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

#include "tools/compare/experiment.h"
#include "tools/compare/options.h"

static const struct column {
    const char *heading, *key;
    int decimals;
} columns[] = {
    { "(1-ROCA)%", "roca_error", 3 },  { "precision", "precision", 1 },
    { "recall", "recall", 1 },         { "F1", "f1", 1 },
    { "break-even", "break_even", 1 }, { "train s", "train_seconds", 2 },
    { "test s", "test_seconds", 2 },
};

static void print_heading(const struct corpus *corpus)
{
    printf("%zu training and %zu test documents, %zu features, %zu %s\n\n%-10s",
           corpus->counts[TRAIN].count, corpus->counts[TEST].count, corpus->counts[TRAIN].columns,
           corpus->topic_count, corpus->topic_count == 1 ? "topic" : "topics, micro-averaged",
           "learner");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf(" %10s", columns[i].heading);
    putchar('\n');
}

static void print_row(const json_t *result, bool with_rules)
{
    const json_t *rules = json_object_get(result, "rules");
    printf("%-10s", json_string_value(json_object_get(result, "learner")));
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf(" %10.*f", columns[i].decimals,
               json_real_value(json_object_get(result, columns[i].key)));
    putchar('\n');
    for (size_t i = 0; with_rules && i < json_array_size(rules); i++)
        printf("%s%s\n", i == 0 ? "\n" : "", json_string_value(json_array_get(rules, i)));
    fflush(stdout);
}

static bool is_chosen(const struct options *options, size_t learner)
{
    return options->any_named ? options->named[learner]
                              : !(options->lsa > 0 && learners[learner]->needs_words);
}

static bool fits(const struct options *options, const struct corpus *corpus, struct error *err)
{
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        size_t most = learners[i]->max_documents;
        if (is_chosen(options, i) && most > 0 && corpus->counts[TRAIN].count > most)
            return error_set(
                err, ERROR_TOO_LARGE,
                "%s takes at most %zu training documents; choose others with --learner",
                learners[i]->name, most);
    }
    return true;
}

static void compare(const struct options *options, const struct corpus *corpus)
{
    json_t *results = json_array();
    if (!options->json)
        print_heading(corpus);
    for (size_t i = 0; i < LEARNER_COUNT; i++) {
        if (!is_chosen(options, i))
            continue;
        const struct representation how = options_representation(options, learners[i]);
        json_t *result = experiment_run(corpus, learners[i], &how);
        need_memory(json_array_append_new(results, result) == 0);
        if (!options->json)
            print_row(result, options->named[i]);
    }
    if (options->json) {
        json_dumpf(results, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }
    json_decref(results);
}

int main(int argc, char **argv)
{
    struct options options;
    struct error err;
    if (!options_parse(&options, argc, argv, &err)) {
        fprintf(stderr, "chaff-compare: %s\nSee chaff-compare --help.\n", err.text);
        return EX_USAGE;
    }
    if (options.help) {
        options_print_help();
        return EXIT_SUCCESS;
    }

    struct corpus corpus;
    bool ok = corpus_read(&corpus, &options.corpus, &err) && fits(&options, &corpus, &err);
    if (ok)
        compare(&options, &corpus);
    corpus_free(&corpus);
    if (ok)
        return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EX_IOERR;
    fprintf(stderr, "chaff-compare: %s\n", err.text);
    return err.kind == ERROR_MISSING ? EX_NOINPUT : EX_DATAERR;
}
