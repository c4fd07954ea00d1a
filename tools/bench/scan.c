/* Opens, parses, tokenizes and judges each message of an index in one process, as `bogofilter -b`
 * does, and prints the CPU seconds that this took. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "filter/filter.h"
#include "mailbox/index.h"
#include "mailbox/input.h"

struct run {
    struct filter *filter;
    struct buf message;
    size_t count, agreed;
};

static bool judge_message(void *context, const struct index_entry *entry, struct error *err)
{
    struct run *run = context;
    if (!mailbox_read_message(entry->path, &run->message, err))
        return false;
    struct mail_reader *reader = filter_reader(run->filter, FORM_WHOLE);
    if (reader == NULL)
        return error_no_memory(err);
    mail_reader_feed(reader, buf_span(&run->message));
    struct sample *sample = mail_reader_finish(reader, NULL);
    if (sample == NULL)
        return error_no_memory(err);

    const struct scan_request request = { .sample = sample, .unrecorded = true };
    struct scan_result result;
    bool ok = filter_scan(run->filter, &request, &result, err);
    run->count++;
    run->agreed += ok && (result.judgement.score > 0) == (entry->label == LABEL_SPAM);
    sample_free(sample);
    return ok;
}

/* With that of the helpers that read attachments. */
static double cpu_seconds(void)
{
    struct tms spent;
    times(&spent);
    return (double)clock() / CLOCKS_PER_SEC +
           (double)(spent.tms_cutime + spent.tms_cstime) / (double)sysconf(_SC_CLK_TCK);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bench-scan STATE-FOLDER INDEX\n", stderr);
        return EXIT_FAILURE;
    }
    struct config config;
    struct error err;
    config_defaults(&config);
    snprintf(config.server.state, sizeof config.server.state, "%s", argv[1]);
    struct run run = { .filter = filter_open(&config, NULL, &err) };
    double start = cpu_seconds();
    bool ok = run.filter != NULL && index_read(argv[2], judge_message, &run, &err);
    if (ok)
        printf("{\"count\": %zu, \"agreed\": %zu, \"cpu\": %f}\n", run.count, run.agreed,
               cpu_seconds() - start);
    else
        fprintf(stderr, "bench-scan: %s\n", err.text);
    buf_free(&run.message);
    if (run.filter != NULL)
        filter_close(run.filter);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
