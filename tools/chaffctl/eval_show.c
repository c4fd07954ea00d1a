#include "tools/chaffctl/eval_show.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "eval/curves.h"
#include "eval/summary.h"
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/table.h"

static bool write_file(const char *path, const struct buf *content, struct error *err)
{
    if (content->failed)
        return error_no_memory(err);
    FILE *file = fopen(path, "we");
    bool ok = file != NULL && fwrite(content->data, 1, content->len, file) == content->len;
    ok = (file == NULL || fclose(file) == 0) && ok;
    return ok || error_set(err, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
}

static bool write_files(const struct call *call, const struct scored *rows, size_t count,
                        struct error *err)
{
    struct buf content = { 0 };
    bool ok = true;
    if (call_has(call, "scores")) {
        for (size_t i = 0; i < count; i++)
            buf_printf(&content, "%s %.17g\n", rows[i].spam ? "spam" : "ham", rows[i].score);
        ok = write_file(call_option(call, "scores"), &content, err);
    }
    buf_clear(&content);
    if (ok && call_has(call, "svg"))
        ok = curves_draw(&content, rows, count)
                 ? write_file(call_option(call, "svg"), &content, err)
                 : error_no_memory(err);
    buf_free(&content);
    return ok;
}

static void add_estimate(struct table *table, const char *name, int decimals,
                         const json_t *estimate)
{
    if (!json_is_number(field(estimate, "value")))
        return;
    table_cell(table, "%s", name);
    table_cell(table, "%.*f", decimals, field_number(estimate, "value"));
    if (json_is_number(field(estimate, "low")))
        table_cell(table, "%.*f to %.*f", decimals, field_number(estimate, "low"), decimals,
                   field_number(estimate, "high"));
    else
        table_cell(table, "-");
}

static void show_summary(const struct call *call, const json_t *summary)
{
    (void)call;
    say("Judged %lld messages: %lld spam, %lld ham.", field_int(summary, "messages"),
        field_int(summary, "spam"), field_int(summary, "ham"));
    say("Learned %lld from feedback and %lld from silence, into %lld features.",
        field_int(summary, "taught"), field_int(summary, "silence"),
        field_int(summary, "features"));
    putchar('\n');
    struct table table;
    table_start(&table, "Ranking|>Value|95% interval");
    add_estimate(&table, "(1-ROCA)%", 4, field(summary, "roca_error"));
    add_estimate(&table, "  naive Bayes alone", 4, field(summary, "members.bayes"));
    add_estimate(&table, "  perceptron alone", 4, field(summary, "members.perceptron"));
    add_estimate(&table, "% of spam missed at 0.1% false positives", 2,
                 field(summary, "spam_missed_at.one_in_1000"));
    add_estimate(&table, "% of spam missed at 1% false positives", 2,
                 field(summary, "spam_missed_at.one_in_100"));
    table_print(&table);

    const json_t *verdicts = field(summary, "verdicts");
    if (field_int(verdicts, "messages") == 0)
        return;
    char headings[80];
    snprintf(headings, sizeof headings, "Verdicts on the last %lld|>Value|95%% interval",
             field_int(verdicts, "messages"));
    putchar('\n');
    table_start(&table, headings);
    add_estimate(&table, "% of ham called spam", 2, field(verdicts, "ham_flagged"));
    add_estimate(&table, "% of spam let through", 2, field(verdicts, "spam_missed"));
    table_cell(&table, "expected calibration error");
    table_cell(&table, "%.4f", field_number(verdicts, "calibration_error"));
    table_cell(&table, "-");
    table_print(&table);
}

bool eval_show(const struct call *call, const struct simulated *results, size_t count,
               size_t warm_up, struct simulation_counts counts, struct error *err)
{
    struct scored *rows = summary_scores(results, count);
    bool ok = rows != NULL ? write_files(call, rows, count, err) : error_no_memory(err);
    free(rows);
    if (!ok)
        return false;
    json_t *summary = summary_make(results, count, warm_up);
    json_t *learned =
        json_pack("{sI sI sI}", "taught", (json_int_t)counts.taught, "silence",
                  (json_int_t)counts.silence, "features", (json_int_t)counts.features);
    if (json_object_update_new(summary, learned) != 0) {
        json_decref(summary);
        return error_no_memory(err);
    }
    return show_answer(call, summary, show_summary, err);
}
