#include "daemon/spamd/request.h"

#include "base/text.h"

#define QUOTED 60 /* bytes of a bad value that an error shows */

static const char *const verb_names[SPAMD_VERB_COUNT] = {
    "CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "PING", "SKIP", "TELL",
};

static bool bad(const char *what, struct span text, struct error *err)
{
    return error_set(err, ERROR_INVALID, "%s: %.*s", what,
                     (int)(text.len < QUOTED ? text.len : QUOTED), text.len > 0 ? text.data : "");
}

/* As in "CHECK SPAMC/1.5". */
static bool read_first_line(struct spamd_request *request, struct span line, struct error *err)
{
    struct span rest = line;
    struct span name = span_cut(&rest, ' ');
    struct span protocol = span_trim(span_cut(&rest, '/'));
    request->rspamc = span_is(protocol, "RSPAMC");
    if ((!request->rspamc && !span_is(protocol, "SPAMC")) || !span_is(span_cut(&rest, '.'), "1") ||
        !text_to_int(rest, 0, INT32_MAX, &request->minor_version))
        return bad("not a spamd request", line, err);
    int verb = text_choice(name, verb_names, SPAMD_VERB_COUNT);
    if (verb < 0 || (request->rspamc && verb != SPAMD_CHECK && verb != SPAMD_SYMBOLS))
        return bad("unknown command", name, err);
    request->verb = (enum spamd_verb)verb;
    request->complete = verb == SPAMD_PING || verb == SPAMD_SKIP;
    return true;
}

static bool read_spamc_header(struct spamd_request *request, struct span name, struct span value,
                              struct error *err)
{
    if (span_is_fold(name, "User")) {
        smtp_info_set_user(&request->smtp, value);
    } else if (span_is_fold(name, "Set")) {
        request->set_local = config_list_has(value, LITERAL("local"));
    } else if (span_is_fold(name, "Remove")) {
        request->remove_local = config_list_has(value, LITERAL("local"));
    } else if (span_is_fold(name, "Message-class")) {
        if (!span_is_fold(value, "spam") && !span_is_fold(value, "ham"))
            return bad("Message-class is neither spam nor ham", value, err);
        request->label = span_is_fold(value, "spam") ? LABEL_SPAM : LABEL_HAM;
    }
    return true;
}

static bool read_header(struct spamd_request *request, struct span line, struct error *err)
{
    struct span value = line;
    struct span name = span_cut(&value, ':');
    if (name.len == line.len)
        return bad("not a header line", line, err);
    name = span_trim(name);
    value = span_trim(value);
    if (span_is_fold(name, "Compress"))
        return bad("compression is not supported", value, err);
    if (span_is_fold(name, "Content-length")) {
        if (request->has_length || !text_to_int(value, 0, INT64_MAX, &request->length))
            return bad("bad or repeated Content-length", value, err);
        request->has_length = true;
    } else if (request->rspamc) {
        smtp_info_read_rspamd(&request->smtp, name, value);
    } else {
        return read_spamc_header(request, name, value, err);
    }
    return true;
}

static bool end_head(struct spamd_request *request, struct error *err)
{
    if (request->verb == SPAMD_TELL) {
        if (request->set_local == request->remove_local)
            return error_set(err, ERROR_INVALID, "TELL needs either Set: local or Remove: local");
        if (request->remove_local)
            request->label = LABEL_NONE;
        else if (request->label == LABEL_NONE)
            return error_set(err, ERROR_INVALID, "TELL needs Message-class");
    }
    request->complete = true;
    return true;
}

static bool read_line(struct spamd_request *request, struct span line, struct error *err)
{
    if (++request->lines > SPAMD_MAX_LINES)
        return error_set(err, ERROR_TOO_LARGE, "more than %d header lines", SPAMD_MAX_LINES);
    if (request->lines == 1)
        return read_first_line(request, line, err);
    return line.len > 0 ? read_header(request, line, err) : end_head(request, err);
}

bool spamd_request_read(struct spamd_request *request, struct span *input, struct error *err)
{
    while (input->len > 0 && !request->complete) {
        size_t available = input->len;
        struct span text = span_cut(input, '\n');
        if (request->line.len + text.len > SPAMD_MAX_LINE)
            return error_set(err, ERROR_TOO_LARGE, "a header line is longer than %d bytes",
                             SPAMD_MAX_LINE);
        buf_add(&request->line, text.data, text.len);
        if (request->line.failed)
            return error_no_memory(err);
        if (text.len == available)
            break;
        if (!read_line(request, span_trim(buf_span(&request->line)), err))
            return false;
        buf_clear(&request->line);
    }
    return true;
}

void spamd_request_free(struct spamd_request *request)
{
    smtp_info_free(&request->smtp);
    buf_free(&request->line);
}
