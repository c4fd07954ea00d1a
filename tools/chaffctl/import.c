#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "accounts/contacts.h"
#include "base/when.h"
#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/import.h"

#define DEFAULT_INBOX_AGE (7 * WHEN_DAY)
#define MAX_NOTE 100

static bool is_source(const struct given_option *option)
{
    const char *name = option->spec->name;
    return strcmp(name, "spam") == 0 || strcmp(name, "ham") == 0 || strcmp(name, "index") == 0;
}

static bool read_options(struct import *import, struct error *err)
{
    struct call *call = import->call;
    import->first_source = call->operands[0];
    int pipes = span_is(span_of(import->first_source), "-");
    for (size_t i = 0; i < call->option_count; i++) {
        if (!is_source(&call->options[i]))
            continue;
        pipes += strcmp(call->options[i].value, "-") == 0;
        if (import->first_source == NULL)
            import->first_source = call->options[i].value;
    }
    if (import->first_source == NULL)
        return call_usage(call, err, "name a mail root, or give --spam, --ham or --index");
    if (pipes > 1)
        return call_usage(call, err, "standard input can be read only once");
    return call_duration(call, "inbox-age", &import->inbox_age, err) &&
           call_int(call, "batch", 1, INT64_MAX, &import->batch, err);
}

/* A list that ends in NULL, for the caller to free. */
static const char **values_of(const struct call *call, const char *name)
{
    const char **values = calloc(call->option_count + 1, sizeof *values);
    for (size_t i = 0, count = 0; values != NULL && i < call->option_count; i++)
        if (strcmp(call->options[i].spec->name, name) == 0)
            values[count++] = call->options[i].value;
    return values;
}

static bool survey_option(struct survey *survey, const struct given_option *option,
                          struct error *err)
{
    const char *name = option->spec->name;
    if (strcmp(name, "index") == 0)
        return gather_index(survey, option->value, err);
    return survey_labelled(survey, option->value,
                           strcmp(name, "spam") == 0 ? LABEL_SPAM : LABEL_HAM, err);
}

static bool find_mail(struct import *import, struct error *err)
{
    const struct call *call = import->call;
    const char **junk = values_of(call, "spam-folder"), **archive = values_of(call, "ham-folder");
    struct survey survey = {
        .plan = import->plan,
        .sent = import->sent,
        .sent_since = time(NULL) - CORRESPONDENT_DAYS * WHEN_DAY,
        .rules = { junk, archive, .inbox_before = time(NULL) + 1 - import->inbox_age },
        .user = call_option(call, "user"),
        .context = &import->inventory,
        .sorted = inventory_sorted,
        .skipped = inventory_skipped,
    };
    import->inventory.progress = progress_start("Found", 0);
    bool ok = (junk != NULL && archive != NULL) || error_no_memory(err);
    for (size_t i = 0; ok && i < call->option_count; i++)
        ok = !is_source(&call->options[i]) || survey_option(&survey, &call->options[i], err);
    ok = ok && (call->operand_count == 0 || survey_root(&survey, call->operands[0], err));
    progress_end(&import->inventory.progress);
    free((void *)junk);
    free((void *)archive);
    return ok;
}

static void show_plan(const struct call *call, const json_t *found)
{
    (void)call;
    inventory_show_folders(found);
    inventory_show_skipped(found);
    putchar('\n');
    inventory_show_totals(found);
    say("Nothing was learned.");
}

static bool report_plan(const struct import *import, struct error *err)
{
    return show_json(import->call, json_incref(import->inventory.found), show_plan, err);
}

static void show_result(const struct call *call, const json_t *result)
{
    inventory_show_totals(result);
    say("Learned %lld, relabelled %lld and already knew %lld, in %.1f seconds.",
        field_int(result, "learned"), field_int(result, "relabelled"),
        field_int(result, "duplicate"), field_number(result, "seconds"));
    long long noted = field_int(result, "noted");
    if (noted > 0)
        say("Noted whom %lld sent message%s went to.", noted, plural(noted));
    if (field_int(result, "learned") + field_int(result, "relabelled") + noted > 0)
        call_offer_undo(call, field_int(result, "batch"));
    inventory_show_skipped(result);
    if (field_flag(result, "complete") && field_int(result, "learned") > 0)
        review_show(field(result, "accuracy"), field(result, "suspects"));
}

static void report(const struct import *import, bool complete)
{
    const int64_t *outcomes = import->outcomes;
    json_t *result =
        json_pack("{s:I, s:b, s:I, s:I, s:I, s:f, s:o?, s:o?}", "batch", (json_int_t)import->batch,
                  "complete", complete, "learned", (json_int_t)outcomes[OUTCOME_LEARNED],
                  "relabelled", (json_int_t)outcomes[OUTCOME_RELABELLED], "duplicate",
                  (json_int_t)outcomes[OUTCOME_DUPLICATE], "seconds",
                  when_monotonic() - import->inventory.progress.started, "accuracy",
                  review_accuracy(&import->review), "suspects",
                  review_suspects(&import->review, import->plan));
    json_object_set_new(result, "noted", json_integer(import->noted));
    json_object_update(result, import->inventory.found);
    struct error err;
    if (!show_json(import->call, result, show_result, &err))
        complain("%s", err.text);
}

static bool open_batch(struct import *import, struct error *err)
{
    char note[MAX_NOTE];
    snprintf(note, sizeof note, "import of %s", import->first_source);
    struct request request = request_to("POST", "/v1/batches");
    request_json(&request, json_object());
    field_set_text(request.json, "note", note);
    json_t *answer = client_send(import->call, &request, err);
    import->batch = field_int(answer, "batch");
    json_decref(answer);
    return answer != NULL;
}

static bool teach(struct import *import, const json_t *stats, struct error *err)
{
    const struct call *call = import->call;
    size_t total = plan_count(import->plan);
    bool needs_batch = import->batch == 0 && total + plan_count(import->sent) > 0;
    if ((needs_batch && !open_batch(import, err)) || !upload_sent(import, err))
        return false;
    if (total == 0 && import->noted > 0) {
        report(import, true);
        return true;
    }
    if (total == 0)
        return report_plan(import, err) && error_set(err, ERROR_MISSING, "found no mail to learn");
    if (!plan_order(import->plan, call_has(call, "index"), err))
        return false;

    review_start(&import->review, stats, total);
    bool ok = upload_plan(import, err);
    if (ok || import->done > 0)
        report(import, ok);
    review_free(&import->review);
    if (!ok && (import->done > 0 || err->kind == ERROR_CONFLICT))
        return error_set(err, err->kind,
                         "%s. %zu of %zu messages are done; to go on in the same batch, repeat the "
                         "command with --batch %lld",
                         err->text, import->done, total, (long long)import->batch);
    const int64_t *outcomes = import->outcomes;
    return ok &&
           (outcomes[OUTCOME_LEARNED] + outcomes[OUTCOME_RELABELLED] + outcomes[OUTCOME_DUPLICATE] >
                0 ||
            error_set(err, ERROR_INVALID, "every message was skipped"));
}

static bool import_all(struct import *import, struct error *err)
{
    /* First of all, so that a pipe is not used up while the daemon is down. */
    struct request request = request_to("GET", "/v1/stats");
    json_t *stats = client_send(import->call, &request, err);
    if (stats == NULL)
        return false;
    bool ok = (import->plan = plan_new(err)) != NULL && (import->sent = plan_new(err)) != NULL &&
              find_mail(import, err) && teach(import, stats, err);
    plan_free(import->sent);
    plan_free(import->plan);
    json_decref(stats);
    return ok;
}

static bool run_import(struct call *call, struct error *err)
{
    struct import import = { .call = call, .inbox_age = DEFAULT_INBOX_AGE };
    bool ok = read_options(&import, err) && inventory_start(&import.inventory, err) &&
              (call_has(call, "dry-run") ? find_mail(&import, err) && report_plan(&import, err)
                                         : import_all(&import, err));
    inventory_free(&import.inventory);
    return ok;
}

const struct command import_command = {
    .name = "import",
    .operands = "[MAIL-ROOT]",
    .summary = "Learn from stored mail, as one batch that can be undone",
    .details = "Under MAIL-ROOT it finds users and labels. Junk and Spam are spam. Archive,\n"
               "answered mail and older read mail in the Inbox are ham, unless a filter tagged\n"
               "them as spam. Sent mail shows whom each user writes to. The rest is left out.\n"
               "A PATH is a Maildir, an mbox, a message, or a folder of those. gzip and zstd are\n"
               "unpacked. Either can be - for standard input, such as from\n"
               "  doveadm fetch -A 'user mailbox flags date.received size.physical text' all\n"
               "\n"
               "It is safe to interrupt and to repeat. It ends with the accuracy on the newest\n"
               "mail, and the messages whose labels look wrong.",
    .example = "chaffctl import --dry-run /var/vmail",
    .options =
        OPTIONS({ "user", "ADDRESS", .help = "all of the mail is this mailbox's" },
                { "spam", "PATH", .help = "all of this is spam", .repeats = true },
                { "ham", "PATH", .help = "all of this is ham", .repeats = true },
                { "index", "FILE", .help = "lines of `spam PATH` and `ham PATH`" },
                { "spam-folder", "NAME", .help = "another name for Junk", .repeats = true },
                { "ham-folder", "NAME", .help = "another name for Archive", .repeats = true },
                { "inbox-age", "DURATION", .help = "read mail is ham once this old (default: 7d)" },
                { "batch", "N", .help = "go on in the batch of an interrupted import" },
                { "dry-run", .help = "show the plan, and learn nothing" }),
    .run = run_import,
};
