/* A decision tree on the presence of words, grown by information gain. Instead of being pruned, it
 * makes only splits that chance would rarely give, and each leaf's estimate leans on its parent's.
 */
#include "tools/compare/learners/subset.h"

#define MIN_BRANCH 2
#define MIN_CHI_SQUARE 7.88 /* p = 0.005 */
#define PARENT_WEIGHT 2.0   /* in documents */

struct node {
    struct subset subset; /* while it grows */
    double share;         /* of documents with the topic */
    size_t column;
    size_t children; /* the node without the word, then that with it; 0 in a leaf */
};

static double gain(struct class_counts with, struct class_counts all)
{
    uint32_t holders = with.positive + with.negative;
    if (holders < MIN_BRANCH || all.positive + all.negative - holders < MIN_BRANCH ||
        ranking_value(RANKING_CHI2, with, all) < MIN_CHI_SQUARE)
        return 0;
    return ranking_value(RANKING_GAIN, with, all);
}

static struct node node_of(struct subset subset, double parent_share)
{
    double positives = subset_classes(&subset).positive + PARENT_WEIGHT * parent_share;
    return (struct node){ subset, positives / ((double)subset.count + PARENT_WEIGHT), 0, 0 };
}

static void run(struct task *task)
{
    struct subset all = subset_all(&task->vectors[TRAIN], task->labels);
    struct node *nodes = allocate(2 * all.count, sizeof *nodes);
    size_t count = 1;
    nodes[0] = node_of(all, subset_classes(&all).positive / (double)all.count);
    for (struct node *node = nodes; node < nodes + count; node++) {
        if (!subset_best_column(&node->subset, gain, &node->column))
            continue;
        struct subset holders = subset_split(&node->subset, node->column);
        node->children = count;
        nodes[count++] = node_of(node->subset, node->share);
        nodes[count++] = node_of(holders, node->share);
    }
    free(all.members);
    task->trained = clock();

    const struct matrix *vectors = &task->vectors[TEST];
    for (size_t i = 0; i < vectors->count; i++) {
        const struct node *node = nodes;
        while (node->children != 0)
            node = &nodes[node->children + row_has(&vectors->rows[i], node->column)];
        task->scores[i] = node->share - 0.5;
    }
    free(nodes);
}

const struct learner learner_tree = {
    "tree",
    "a decision tree, by information gain",
    { .weights = WEIGHTS_BINARY },
    .needs_words = true,
    .run = run,
};
