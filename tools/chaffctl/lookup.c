#include "tools/chaffctl/lookup.h"

#include <string.h>
#include <unistd.h>

#include "mailbox/input.h"
#include "mailbox/split.h"
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/fields.h"

bool lookup_file(const char *path, struct buf *message, struct error *err)
{
    return mailbox_read_message(path, message, err) &&
           (!mbox_holds_several(buf_span(message)) ||
            error_set(err, ERROR_INVALID,
                      "%s is an mbox of several messages, which only `chaffctl import` reads",
                      path));
}

/* A Message-ID may hold a slash too, but does not start as a path does. */
static bool is_file(const char *name)
{
    return strcmp(name, "-") == 0 || access(name, F_OK) == 0 || name[0] == '/' || name[0] == '.' ||
           (strchr(name, '/') != NULL && strpbrk(name, "<@") == NULL);
}

/* Leaves the id empty if nothing matches. */
static bool search(struct call *call, const char *key, const char *name,
                   struct named_message *message, struct error *err)
{
    struct request request = request_to("GET", "/v1/history");
    request_option(&request, call, "user");
    request_param(&request, key, name);
    json_t *scans = client_list(call, &request, 2, err);
    if (scans == NULL)
        return false;
    snprintf(message->id, sizeof message->id, "%s", field_text(json_array_get(scans, 0), "id"));
    message->ambiguous = json_array_size(scans) > 1 && strcmp(key, "message_id") == 0;
    json_decref(scans);
    return true;
}

bool lookup_message(struct call *call, const char *name, struct named_message *message,
                    struct error *err)
{
    message->id[0] = '\0';
    message->ambiguous = false;
    if (is_file(name))
        return lookup_file(name, &message->bytes, err);
    buf_clear(&message->bytes);

    struct digest digest;
    if (digest_parse(name, &digest)) {
        digest_format(&digest, message->id);
        return true;
    }
    if (strpbrk(name, "<@") == NULL && !search(call, "queue_id", name, message, err))
        return false;
    if (message->id[0] == '\0' && !search(call, "message_id", name, message, err))
        return false;
    const char *user = call_option(call, "user");
    return message->id[0] != '\0' ||
           error_set(err, ERROR_MISSING,
                     "%s is no file, and no scan in the history%s%s has it as queue id or "
                     "Message-ID",
                     name, user != NULL ? " of " : "", user != NULL ? user : "");
}
