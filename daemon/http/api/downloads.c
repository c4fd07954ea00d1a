/* Replies too large for memory. A backup is written to a private file in the state folder, whose
 * name is gone before the first byte is sent. An export is sent part by part. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "daemon/http/api/handlers.h"
#include "filter/revise.h"

#define FILE_PREFIX "download-"

static void choose_path(struct filter *filter, char path[PATH_MAX])
{
    struct config config;
    filter_config(filter, &config);
    struct digest random;
    char suffix[DIGEST_TEXT_SIZE];
    randombytes_buf(&random, sizeof random);
    snprintf(path, PATH_MAX, "%s/" FILE_PREFIX "%s", config.server.state,
             digest_format(&random, suffix));
}

static bool open_and_unlink(const char *path, struct reply *reply, struct error *err)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    reply->file = fd >= 0 ? fdopen(fd, "r+") : NULL;
    if (reply->file == NULL) {
        error_format(err, ERROR_UNAVAILABLE, "open %s: %s", path, strerror(errno));
        if (fd >= 0)
            close(fd);
    }
    unlink(path);
    return reply->file != NULL;
}

bool handle_backup(struct request *request, struct error *err)
{
    char path[PATH_MAX];
    choose_path(request->filter, path);
    request->reply.content_type = "application/vnd.sqlite3";
    return filter_backup(request->filter, path, err) && open_and_unlink(path, &request->reply, err);
}

/* The admin exports what an erasure would take, and not the user behind an alias. */
static bool exported_user(const struct request *request, char user[USER_SIZE], struct error *err)
{
    return request_is_admin(request)
               ? filter_stored_user(request->filter, request_text(request, PARAM_USER), user, err)
               : request_user(request, user, err);
}

bool handle_user_export(struct request *request, struct error *err)
{
    struct reply *reply = &request->reply;
    char user[USER_SIZE];
    reply->content_type = "application/json";
    return exported_user(request, user, err) &&
           (reply->export = report_export_new(request->filter, user, err)) != NULL &&
           report_export_next(reply->export, &reply->text, err);
}

void downloads_sweep(const char *state)
{
    DIR *folder = opendir(state);
    if (folder == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (strncmp(entry->d_name, FILE_PREFIX, strlen(FILE_PREFIX)) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
