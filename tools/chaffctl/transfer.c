/* Commands that move the whole state. */
#include "store/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "filter/revise.h"
#include "mailbox/plan.h"
#include "report/report.h"
#include "tools/chaffctl/commands.h"

/* A private file that is removed unless it gets its final name. */
struct temp_file {
    char path[PATH_MAX];
    FILE *file;
};

static bool cannot_write(struct call *call, const char *path, struct error *err)
{
    call->status = EX_CANTCREAT;
    return error_set(err, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
}

/* Beside `target`, or for "-" in the folder for temporary files. */
static bool temp_open(struct call *call, struct temp_file *temp, const char *target,
                      struct error *err)
{
    int len = strcmp(target, "-") == 0
                  ? snprintf(temp->path, PATH_MAX, "%s/chaffctl-XXXXXX", temporary_folder())
                  : snprintf(temp->path, PATH_MAX, "%s.part-XXXXXX", target);
    errno = ENAMETOOLONG;
    int fd = len < PATH_MAX ? mkostemp(temp->path, O_CLOEXEC) : -1;
    temp->file = fd >= 0 ? fdopen(fd, "w+") : NULL;
    return temp->file != NULL ||
           cannot_write(call, strcmp(target, "-") == 0 ? temporary_folder() : target, err);
}

static void temp_close(struct temp_file *temp)
{
    fclose(temp->file);
    unlink(temp->path);
}

static bool copy_stream(FILE *from, FILE *to)
{
    char block[BUFSIZ];
    for (size_t len; (len = fread(block, 1, sizeof block, from)) > 0;)
        if (fwrite(block, 1, len, to) != len)
            return false;
    return !ferror(from) && fflush(to) == 0;
}

static bool sync_folder_of(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = fd >= 0 && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool temp_publish(struct temp_file *temp, const char *target)
{
    if (strcmp(target, "-") == 0)
        return fseek(temp->file, 0, SEEK_SET) == 0 && copy_stream(temp->file, stdout);
    return fsync(fileno(temp->file)) == 0 && rename(temp->path, target) == 0 &&
           sync_folder_of(target);
}

static json_t *summary_json(const struct transfer_summary *summary)
{
    return json_pack("{s:I, s:I, s:I}", "entries", (json_int_t)summary->entries, "scans",
                     (json_int_t)summary->scans, "bytes", (json_int_t)summary->bytes);
}

static void show_summary(const char *done, const json_t *summary, const char *next)
{
    long long entries = field_int(summary, "entries"), scans = field_int(summary, "scans");
    say("%s %lld ledger %s and %lld scan%s, %s.", done, entries, entries == 1 ? "entry" : "entries",
        scans, plural(scans), show_size(field_int(summary, "bytes")).text);
    say("%s", next);
}

static bool report(const struct call *call, const char *done,
                   const struct transfer_summary *summary, const char *next, struct error *err)
{
    json_t *json = summary_json(summary);
    if (call->json || json == NULL)
        return say_json(json, err);
    show_summary(done, json, next);
    json_decref(json);
    return true;
}

/* Renaming over the live database, or over /dev/null, would do real harm. */
static bool check_target(struct call *call, const char *target, struct error *err)
{
    if (strcmp(target, "-") == 0)
        return !isatty(STDOUT_FILENO) || call_usage(call, err, "a backup is not for a terminal");
    struct stat info, folder, state;
    if (stat(target, &info) == 0 && !S_ISREG(info.st_mode))
        return call_usage(call, err, "%s is not a regular file; - is standard output", target);
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", target);
    bool among_state = stat(dirname(copy), &folder) == 0 && stat(call_state(call), &state) == 0 &&
                       folder.st_dev == state.st_dev && folder.st_ino == state.st_ino;
    return !among_state || call_usage(call, err, "a backup belongs outside the daemon's folder, %s",
                                      call_state(call));
}

static bool run_backup(struct call *call, struct error *err)
{
    const char *target = call->operands[0];
    struct temp_file temp;
    if (!check_target(call, target, err) || !temp_open(call, &temp, target, err))
        return false;
    struct request request = request_to("GET", "/v1/backup");
    struct transfer_summary summary;
    bool ok = client_download(call, &request, temp.file, err) &&
              (fflush(temp.file) == 0 || cannot_write(call, temp.path, err)) &&
              store_verify(temp.path, &summary, err) &&
              (temp_publish(&temp, target) || cannot_write(call, target, err));
    temp_close(&temp);
    return ok && (strcmp(target, "-") == 0 ||
                  report(call, "Saved and verified", &summary,
                         "The file holds the text of mail. Keep it private.", err));
}

const struct command backup_command = {
    .name = "backup",
    .operands = "FILE",
    .summary = "Save a verified copy of the database while mail flows",
    .details = "The copy is checked and synced before it replaces FILE, and only its owner can\n"
               "read it. - is standard output. The config file is not part of it.",
    .example = "chaffctl backup /var/backups/chaffd.db",
    .run = run_backup,
};

static bool check_local(struct call *call, struct error *err)
{
    return !call_has(call, "url") ||
           call_usage(call, err, "%s works on the daemon's folder, so it takes --state, not --url",
                      call->command->name);
}

static bool advise_stopping(struct error *err)
{
    if (err->kind == ERROR_CONFLICT && strstr(err->text, "in use") != NULL)
        error_format(err, err->kind, "%s. Stop chaffd first: `systemctl stop chaffd`", err->text);
    return false;
}

static bool restore_from_input(struct call *call, struct restore_result *result, struct error *err)
{
    struct temp_file temp;
    if (!temp_open(call, &temp, "-", err))
        return false;
    bool ok = (copy_stream(stdin, temp.file) || cannot_write(call, temp.path, err)) &&
              filter_restore(temp.path, call_state(call), time(NULL), result, err);
    temp_close(&temp);
    return ok;
}

static void show_restored(const struct call *call, const json_t *result)
{
    long long revoked = field_int(result, "revoked_tokens");
    show_summary("Restored", result, "Start chaffd to use them.");
    long long erased = field_int(result, "erased_users");
    if (erased > 0)
        say("%lld user%s erased since the backup will be erased again as chaffd starts.", erased,
            plural(erased));
    if (!field_flag(result, "erasures_known"))
        say("Nothing here tells of all who were erased since the backup. Erase them again.");
    if (revoked > 0)
        say("%lld token%s revoked since the backup will stay revoked.", revoked, plural(revoked));
    if (json_array_size(field(result, "revived_tokens")) == 0)
        return;
    say_heading("These tokens will work again");
    show_tokens(call, field(result, "revived_tokens"));
    say("Nothing here tells whether they were revoked since the backup. If any was, start chaffd");
    say("and run `chaffctl token revoke ID`.");
}

static json_t *restored_json(const struct restore_result *result)
{
    json_t *json = summary_json(&result->summary), *revived = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < result->revived.count; i++)
        ok = json_array_append_new(revived, report_token(&result->revived.items[i])) == 0;
    json_t *carried = json_pack("{s:I, s:b, s:I, s:o}", "erased_users", (json_int_t)result->erased,
                                "erasures_known", result->erasures_known, "revoked_tokens",
                                (json_int_t)result->revoked, "revived_tokens", revived);
    if (json_object_update_new(json, carried) == 0 && ok)
        return json;
    json_decref(json);
    return NULL;
}

static bool run_restore(struct call *call, struct error *err)
{
    const char *source = call->operands[0];
    struct restore_result result = { 0 };
    if (!check_local(call, err))
        return false;
    bool ok = strcmp(source, "-") == 0
                  ? restore_from_input(call, &result, err)
                  : filter_restore(source, call_state(call), time(NULL), &result, err);
    ok = ok ? show_json(call, restored_json(&result), show_restored, err) : advise_stopping(err);
    array_free(&result.revived);
    return ok;
}

const struct command restore_command = {
    .name = "restore",
    .operands = "FILE",
    .summary = "Put a backup in place, while chaffd is stopped",
    .details =
        "The backup is verified first. A database that is already there is set aside for\n"
        "history.keep. Users that it has erased stay erased, and tokens that it has revoked\n"
        "stay revoked. Tokens of which it tells nothing are listed, since they work again.\n"
        "- is standard input.",
    .example = "chaffctl restore /var/backups/chaffd.db",
    .run = run_restore,
};

static bool run_migrate(struct call *call, struct error *err)
{
    struct config config;
    if (!check_local(call, err) || !call_config(call, &config, err))
        return false;
    const char *postgres =
        call_has(call, "postgres") ? call_option(call, "postgres") : config.store.postgres;
    if (postgres[0] == '\0')
        return call_usage(call, err, "give --postgres, or set store.postgres in the config file");

    struct transfer_summary summary;
    bool outward = strcmp(call->operands[0], "postgres") == 0;
    if (!(outward ? store_migrate_to_postgres(call_state(call), postgres, &summary, err)
                  : store_migrate_to_sqlite(call_state(call), postgres, &summary, err)))
        return advise_stopping(err);
    return report(call, "Copied", &summary,
                  outward ? "Set store.postgres in the config file of each node, and start chaffd."
                          : "Take store.postgres out of the config file, and start chaffd.",
                  err);
}

const struct command migrate_command = {
    .name = "migrate",
    .operands = "postgres|sqlite",
    .summary = "Move the site to PostgreSQL or back, while chaffd is stopped",
    .details =
        "Towards postgres, the database must be empty. Towards sqlite, stop the other nodes\n"
        "too. Scores stay the same. Other users can see a command line, so leave a password\n"
        "in the config file or in ~/.pgpass.",
    .example = "chaffctl migrate postgres --postgres 'host=db.example.org dbname=chaffd'",
    .options = OPTIONS(
        { "postgres", "CONNINFO", .help = "the connection string (default: store.postgres)" },
        CONFIG_OPTION),
    .run = run_migrate,
};
