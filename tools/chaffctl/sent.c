#include "tools/chaffctl/import.h"

#include <curl/curl.h>

#include "base/when.h"
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/fields.h"

/* The user's own program wrote the Date, while a file's time may be that of an export. */
static int64_t time_of_sending(struct span header, int64_t stored)
{
    struct sample *sample = mail_read(&(struct mail_options){ 0 }, header, NULL);
    struct span value = sample != NULL ? sample_header(sample, "date") : span_of("");
    struct buf date = { 0 };
    buf_add(&date, value.data, span_find(value, '('));
    int64_t time = curl_getdate(buf_text(&date), NULL);
    buf_free(&date);
    sample_free(sample);
    return time > 0 ? time : stored;
}

/* ERROR_INVALID is about this message alone. */
static bool send_header(struct import *import, const struct plan_item *item, struct span header,
                        struct error *err)
{
    int64_t time = time_of_sending(header, item->mail.time);
    struct request request = request_to("POST", "/v1/sent");
    request_param(&request, "user", item->user);
    request_param_int(&request, "batch", import->batch);
    if (time > 0)
        request_param(&request, "time", when_format(time, (char[WHEN_TEXT_SIZE]){ 0 }));
    request.body = header;
    json_t *answer = client_send(import->call, &request, err);
    import->noted += field_int(answer, "correspondents") > 0;
    json_decref(answer);
    return answer != NULL;
}

bool upload_sent(struct import *import, struct error *err)
{
    struct progress progress = progress_start("Noted", plan_count(import->sent));
    struct buf message = { 0 };
    bool ok = plan_order(import->sent, true, err);
    for (size_t place = 0; ok && place < plan_count(import->sent); place++) {
        struct plan_item item;
        if (!(ok = plan_get(import->sent, place, &item, err)))
            break;
        bool readable = plan_read(import->sent, &message, err);
        if (!readable || !send_header(import, &item, message_header(buf_span(&message)), err)) {
            ok = !readable || err->kind == ERROR_INVALID;
            if (ok)
                inventory_skipped(&import->inventory, item.path, item.mail.number, err->text);
        }
        progress_update(&progress, place + 1);
    }
    progress_end(&progress);
    buf_free(&message);
    return ok;
}
