/* Draws a run's ROC curve and learning curve. */
#ifndef EVAL_CURVES_H
#define EVAL_CURVES_H
#include "base/buf.h"
#include "model/measure.h"

/* Appends a whole SVG document. The rows are in the order judged. False without both classes or
 * memory. */
bool curves_draw(struct buf *svg, const struct scored *rows, size_t count);
#endif
