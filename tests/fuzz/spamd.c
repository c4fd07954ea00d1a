/* Any bytes from a spamd client: an error is one line, and a rewritten message has one verdict. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/spamd/reply.h"
#include "daemon/spamd/rewrite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static size_t count_flags(struct span head)
{
    size_t count = 0;
    while (head.len > 0)
        count += span_starts_fold(span_cut(&head, '\n'), "X-Spam-Flag:");
    return count;
}

static void check_verdict(const struct spamd_request *request, struct span message)
{
    static struct config config;
    if (config.policy.spam == 0)
        config_defaults(&config);
    const struct scan_result result = {
        .id = "1",
        .judgement = { .verdict = VERDICT_SPAM,
                       .action = message.len % ACTION_COUNT,
                       .probability = 1 },
    };
    struct buf out = { 0 };
    spamd_reply_verdict(&out, request, &result, &config.policy, message);
    require(strstr(buf_text(&out), " 0 EX_OK\r\n") != NULL);

    buf_clear(&out);
    struct span body = spamd_rewrite(&out, message, &result, &config.policy);
    require(body.len == 0 || body.data + body.len == message.data + message.len);
    require(count_flags(buf_span(&out)) == 1);
    buf_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span input = { (const char *)data, size };
    struct span first = { input.data, size / 2 };
    struct spamd_request request = { 0 };
    struct error err;
    bool ok = spamd_request_read(&request, &first, &err);
    size_t taken = size / 2 - first.len;
    struct span rest = { input.data + taken, size - taken };
    if (!ok || !spamd_request_read(&request, &rest, &err)) {
        struct buf out = { 0 };
        spamd_reply_error(&out, &request, &err);
        require(strcspn(buf_text(&out), "\r\n") == out.len - 2);
        buf_free(&out);
    } else if (request.complete) {
        check_verdict(&request, rest);
    }
    spamd_request_free(&request);
    return 0;
}
