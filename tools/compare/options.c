#include "tools/compare/options.h"

#include <getopt.h>
#include <stdio.h>

#include "base/text.h"

const struct learner *const learners[LEARNER_COUNT] = {
    &learner_ensemble, &learner_bayes,      &learner_gaussian, &learner_perceptron,
    &learner_logistic, &learner_svm_linear, &learner_svm_poly, &learner_svm_rbf,
    &learner_knn,      &learner_rocchio,    &learner_tree,     &learner_rules,
};

void options_print_help(void)
{
    puts("Usage: chaff-compare TRAIN TEST [OPTION]...\n"
         "Trains classic text classifiers and chaffd's ensemble on one index, and tests them on\n"
         "another. An index has lines `spam|ham PATH`, or `TOPIC,TOPIC PATH` with - for no "
         "topic.\n\n"
         "  --learner NAME,...          only these, instead of all; may be repeated\n"
         "  --features words|pairs|all  words (the default), words and pairs, or all that chaffd "
         "sees\n"
         "  --stop-list FILE            leave out these words\n"
         "  --keep N                    keep the best N features\n"
         "  --by chi2|gain|mi|frequency what is best; gain by default\n"
         "  --weights binary|tf|tfidf   instead of each learner's usual weights\n"
         "  --normalise yes|no          whether vectors have length 1, likewise\n"
         "  --lsa N                     reduce to N dimensions, for the learners marked *\n"
         "  --json                      print JSON instead of a table\n\n"
         "Example: chaff-compare train test --learner bayes,rules --keep 1000 --by "
         "chi2\n\nLearners:");
    for (size_t i = 0; i < LEARNER_COUNT; i++)
        printf("  %-10s %c %s\n", learners[i]->name, learners[i]->needs_words ? ' ' : '*',
               learners[i]->summary);
}

/* Sets *choice to the place of the value among the names. The error lists them. */
static bool choose(const char *option, struct span value, const char *const *names, size_t count,
                   int *choice, struct error *err)
{
    *choice = text_choice(value, names, count);
    if (*choice >= 0)
        return true;
    error_format(err, ERROR_INVALID, "--%s \"%.*s\" is not one of:", option, (int)value.len,
                 value.data);
    for (size_t i = 0; i < count; i++)
        error_format(err, ERROR_INVALID, "%s %s", err->text, names[i]);
    return false;
}

static bool name_learners(struct options *options, struct span list, struct error *err)
{
    const char *names[LEARNER_COUNT];
    for (size_t i = 0; i < LEARNER_COUNT; i++)
        names[i] = learners[i]->name;
    do {
        int choice;
        if (!choose("learner", span_trim(span_cut(&list, ',')), names, LEARNER_COUNT, &choice, err))
            return false;
        options->named[choice] = options->any_named = true;
    } while (list.len > 0);
    return true;
}

static bool read_count(const char *option, struct span value, int64_t most, int64_t *count,
                       struct error *err)
{
    return text_to_int(value, 0, most, count) ||
           error_set(err, ERROR_INVALID, "--%s takes a whole number up to %lld", option,
                     (long long)most);
}

static bool take_option(struct options *options, int letter, const char *name, struct span value,
                        struct error *err)
{
    static const char *const sets[FEATURE_SET_COUNT] = { "words", "pairs", "all" };
    static const char *const weights[WEIGHTS_COUNT] = { "binary", "tf", "tfidf" };
    static const char *const answers[] = { "no", "yes" };
    switch (letter) {
    case 'l':
        return name_learners(options, value, err);
    case 'k':
        return read_count(name, value, INT32_MAX, &options->keep, err);
    case 'a':
        return read_count(name, value, LSA_MAX_DIMENSIONS, &options->lsa, err);
    case 'f':
        return choose(name, value, sets, COUNT_OF(sets), &options->features, err);
    case 'b':
        return choose(name, value, ranking_names, RANKING_COUNT, &options->by, err);
    case 'w':
        return choose(name, value, weights, COUNT_OF(weights), &options->weights, err);
    case 'n':
        return choose(name, value, answers, COUNT_OF(answers), &options->normalise, err);
    case 's':
        options->corpus.stop_list = value.data;
        return true;
    default:
        *(letter == 'j' ? &options->json : &options->help) = true;
        return true;
    }
}

bool options_parse(struct options *options, int argc, char **argv, struct error *err)
{
    static const struct option known[] = {
        { "learner", required_argument, NULL, 'l' },
        { "features", required_argument, NULL, 'f' },
        { "stop-list", required_argument, NULL, 's' },
        { "keep", required_argument, NULL, 'k' },
        { "by", required_argument, NULL, 'b' },
        { "weights", required_argument, NULL, 'w' },
        { "normalise", required_argument, NULL, 'n' },
        { "lsa", required_argument, NULL, 'a' },
        { "json", no_argument, NULL, 'j' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    *options = (struct options){ .weights = -1, .normalise = -1, .lsa = -1, .by = RANKING_GAIN };
    for (int letter, which = 0; (letter = getopt_long(argc, argv, ":h", known, &which)) != -1;) {
        if (letter == '?' || letter == ':')
            return error_set(err, ERROR_INVALID, "%s %s", argv[optind - 1],
                             letter == ':' ? "needs a value" : "is not an option");
        if (!take_option(options, letter, known[which].name, span_of(optarg), err))
            return false;
    }
    if (argc - optind != PARTS)
        return options->help ||
               error_set(err, ERROR_INVALID, "name a training index and a test index");
    options->corpus.features = (enum feature_set)options->features;
    options->corpus.index[TRAIN] = argv[optind];
    options->corpus.index[TEST] = argv[optind + 1];
    for (size_t i = 0; i < LEARNER_COUNT; i++)
        if (options->named[i] && learners[i]->needs_words && options->lsa > 0)
            return error_set(err, ERROR_INVALID, "%s needs words, and cannot use --lsa",
                             learners[i]->name);
    return true;
}

struct representation options_representation(const struct options *options,
                                             const struct learner *learner)
{
    return (struct representation){
        .weights = options->weights < 0 ? learner->usual.weights : (enum weights)options->weights,
        .normalise = options->normalise < 0 ? learner->usual.normalise : options->normalise != 0,
        .keep = (size_t)options->keep,
        .by = (enum criterion)options->by,
        .lsa = options->lsa < 0 ? learner->usual.lsa : (size_t)options->lsa,
    };
}
