#include "eval/summary.h"

#include <math.h>
#include <stdio.h>

enum {
    PLOT_SIZE = 320,
    MARGIN = 70,
    PANEL = PLOT_SIZE + 2 * MARGIN,
    DECADES = 4, /* a logarithmic axis runs from 0.01% to 100% */
    TICKS = 4,
    ROC_POINTS = 200,
    LEARNING_POINTS = 50,
};

static const char *const decade_labels[DECADES + 1] = { "0.01", "0.1", "1", "10", "100" };

/* From 0 to 1 along a logarithmic axis. */
static double along(double percent)
{
    return fmax(0, 1 + log10(percent / 100) / DECADES);
}

static void add_label(struct buf *svg, int x, int y, const char *anchor, const char *text)
{
    buf_printf(svg, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, text);
}

/* Leaves a line open for add_point(). */
static void open_panel(struct buf *svg, int left, const char *title, const char *x_title,
                       const char *const *x_labels)
{
    buf_printf(svg, "<g transform=\"translate(%d %d)\">\n", left + MARGIN, MARGIN);
    add_label(svg, PLOT_SIZE / 2, -MARGIN / 3, "middle", title);
    add_label(svg, PLOT_SIZE / 2, PLOT_SIZE + 2 * MARGIN / 3, "middle", x_title);
    for (int tick = 0; tick <= TICKS; tick++) {
        int at = tick * PLOT_SIZE / TICKS;
        buf_printf(svg, "<path d=\"M%d 0V%dM0 %dH%d\" stroke=\"#ccc\"/>\n", at, PLOT_SIZE, at,
                   PLOT_SIZE);
        add_label(svg, at, PLOT_SIZE + MARGIN / 3, "middle", x_labels[tick]);
        add_label(svg, -MARGIN / 8, PLOT_SIZE - at + 4, "end", decade_labels[tick]);
    }
    buf_add_text(svg, "<polyline fill=\"none\" stroke=\"#1558b0\" stroke-width=\"2\" points=\"");
}

static void add_point(struct buf *svg, double x, double y)
{
    buf_printf(svg, "%ld,%ld ", lround(x * PLOT_SIZE), lround((1 - y) * PLOT_SIZE));
}

static void close_panel(struct buf *svg)
{
    buf_add_text(svg, "\"/>\n</g>\n");
}

static void draw_roc(struct buf *svg, const struct ranking *ranking)
{
    open_panel(svg, 0, "ROC curve: spam missed (%)", "ham called spam (%)", decade_labels);
    for (int i = 0; i <= ROC_POINTS; i++) {
        double x = (double)i / ROC_POINTS, rate = pow(10, (x - 1) * DECADES);
        size_t missed = ranking_missed(ranking, ranking_cut(ranking, rate));
        add_point(svg, x, along(100 * (double)missed / (double)ranking->spam_count));
    }
    close_panel(svg);
}

static void draw_learning(struct buf *svg, const struct scored *rows, size_t count)
{
    char texts[TICKS + 1][24];
    const char *labels[TICKS + 1];
    for (size_t tick = 0; tick <= TICKS; tick++) {
        snprintf(texts[tick], sizeof texts[tick], "%zu", tick * count / TICKS);
        labels[tick] = texts[tick];
    }
    open_panel(svg, PANEL, "Learning curve: (1-ROCA)% so far", "messages judged", labels);
    for (size_t i = 1; i <= LEARNING_POINTS; i++) {
        double error = measure_roca_error(rows, i * count / LEARNING_POINTS);
        if (!isnan(error))
            add_point(svg, (double)i / LEARNING_POINTS, along(error));
    }
    close_panel(svg);
}

bool curves_draw(struct buf *svg, const struct scored *rows, size_t count)
{
    struct ranking ranking;
    if (!ranking_make(&ranking, rows, count))
        return false;
    buf_printf(svg,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
               "font-family=\"sans-serif\" font-size=\"14\">\n"
               "<title>ROC and learning curves</title>\n"
               "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
               2 * PANEL, PANEL);
    draw_roc(svg, &ranking);
    draw_learning(svg, rows, count);
    buf_add_text(svg, "</svg>\n");
    ranking_free(&ranking);
    return !svg->failed;
}
