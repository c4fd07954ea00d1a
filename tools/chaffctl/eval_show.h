/* What `chaffctl eval` prints and writes. */
#ifndef CHAFFCTL_EVAL_SHOW_H
#define CHAFFCTL_EVAL_SHOW_H
#include "eval/simulation.h"
#include "tools/chaffctl/command.h"

/* Writes the files that --scores and --svg name, then prints the figures. */
bool eval_show(const struct call *call, const struct simulated *results, size_t count,
               size_t warm_up, struct simulation_counts counts, struct error *err);
#endif
