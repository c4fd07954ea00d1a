/* Only header lines, and lines that start with a hyphen inside a multipart, are looked at singly:
 * their head is gathered, and decides what they are. All else passes through in runs. */
#include "mail/mime/walker.h"
#include "mail/block.h"

#include <stdlib.h>

#include "base/text.h"
#include "mail/mime/syntax.h"

enum region {
    REGION_HEADER,
    REGION_CONTENT,
    REGION_PREAMBLE, /* kept, as it is the text if the boundary never appears */
    REGION_SKIPPED
};

struct multipart {
    size_t offset, len; /* of its boundary */
    bool is_digest;
};

struct walker {
    const struct walker_events *events;
    void *context;
    enum region region;
    bool mid_line;    /* the head of this line has been dealt with */
    bool started;     /* past the first line */
    bool after_blank; /* the message began with blank lines */
    bool in_body;     /* past the outermost header */
    bool in_digest;   /* this part is a message unless it says otherwise */
    bool straying;    /* after a line that is no header; `preamble` holds the lines since */
    size_t name_len;  /* of the header in `field`; 0 for none */
    struct buf head, field, boundaries, preamble;
    struct part_headers headers;
    struct part part;
    struct transfer transfer;
    struct walker_result result;
    size_t depth;
    struct multipart open[]; /* LIMIT_MIME_DEPTH of them */
};

struct walker *walker_new(const struct walker_events *events, void *context)
{
    struct walker *walker = malloc(sizeof *walker + LIMIT_MIME_DEPTH * sizeof walker->open[0]);
    if (walker != NULL)
        *walker = (struct walker){ .events = events, .context = context };
    return walker;
}

static void announce(const struct walker *walker, void (*event)(void *context))
{
    if (event != NULL)
        event(walker->context);
}

static void add_bounded(struct walker *walker, struct buf *buf, struct span bytes, size_t limit)
{
    struct span fits = span_take(&bytes, limit - buf->len);
    buf_add(buf, fits.data, fits.len);
    walker->result.truncated |= bytes.len > 0;
}

static void add_raw_body(const struct walker *walker, struct span bytes)
{
    if (walker->events->body != NULL && bytes.len > 0)
        walker->events->body(walker->context, bytes);
}

static void add_content(struct walker *walker, struct span bytes)
{
    if (walker->region == REGION_CONTENT)
        transfer_feed(&walker->transfer, bytes);
    else if (walker->region == REGION_PREAMBLE)
        add_bounded(walker, &walker->preamble, bytes, LIMIT_PREAMBLE);
}

static void begin_content(struct walker *walker)
{
    const struct walker_events *events = walker->events;
    bool wanted = events->begin != NULL && events->begin(walker->context, &walker->part);
    walker->region = wanted ? REGION_CONTENT : REGION_SKIPPED;
    walker->transfer = (struct transfer){
        .encoding = transfer_encoding_of(walker->part.encoding),
        .out = { events->data, walker->context },
    };
}

/* For a multipart whose parts cannot be told apart. */
static void begin_as_text(struct walker *walker)
{
    walker->part.type = LITERAL("text/plain");
    begin_content(walker);
}

static void begin_header(struct walker *walker, bool in_digest)
{
    part_reset(&walker->headers);
    walker->region = REGION_HEADER;
    walker->in_digest = in_digest;
}

static void open_multipart(struct walker *walker)
{
    struct buf *boundaries = &walker->boundaries;
    size_t offset = boundaries->len;
    syntax_add_parameter(boundaries, walker->part.content_type, "boundary");
    while (boundaries->len > offset && ascii_is_space(boundaries->data[boundaries->len - 1]))
        boundaries->len--;
    size_t len = boundaries->len - offset;
    if (len == 0 || len > LIMIT_LINE_HEAD || walker->depth == LIMIT_MIME_DEPTH) {
        walker->result.malformed |= len == 0;
        walker->result.truncated |= len > 0;
        boundaries->len = offset;
        begin_as_text(walker);
        return;
    }
    walker->open[walker->depth++] =
        (struct multipart){ offset, len, span_is(walker->part.type, "multipart/digest") };
    walker->region = REGION_PREAMBLE;
    walker->preamble.len = 0;
    if (walker->events->open != NULL)
        walker->events->open(walker->context, &walker->part);
}

static void end_field(struct walker *walker)
{
    if (walker->name_len > 0 && !walker->field.failed) {
        ascii_lower_all(walker->field.data, walker->name_len);
        struct span value = buf_span(&walker->field);
        struct span name = span_take(&value, walker->name_len);
        span_cut(&value, ':');
        value = span_trim(value);
        part_add_header(&walker->headers, name, value);
        if (!walker->in_body && walker->events->header != NULL)
            walker->events->header(walker->context, name, value);
        else if (walker->events->inner_header != NULL)
            walker->events->inner_header(walker->context, name, value);
    }
    walker->name_len = walker->field.len = 0;
}

/* Afterwards the region is a header again if the part is a message. */
static void end_header(struct walker *walker)
{
    end_field(walker);
    walker->in_body = true;
    walker->after_blank = false;
    walker->part =
        part_describe(&walker->headers, walker->in_digest ? "message/rfc822" : "text/plain");
    if (span_starts_fold(walker->part.type, "multipart/")) {
        open_multipart(walker);
    } else if (walker->part.is_message && walker->events->message != NULL &&
               transfer_encoding_of(walker->part.encoding) == TRANSFER_IDENTITY) {
        walker->events->message(walker->context, &walker->part);
        begin_header(walker, false);
        walker->started = false;
    } else {
        begin_content(walker);
        if (walker->straying)
            add_content(walker, buf_span(&walker->preamble));
    }
    walker->straying = false;
}

/* Ends the current part, and every multipart but the outer `depth`. */
static void unwind(struct walker *walker, size_t depth)
{
    while (walker->region == REGION_HEADER)
        end_header(walker);
    if (walker->region == REGION_PREAMBLE && walker->depth > depth) {
        walker->result.malformed = true;
        begin_as_text(walker);
        add_content(walker, buf_span(&walker->preamble));
    }
    if (walker->region == REGION_CONTENT) {
        transfer_finish(&walker->transfer);
        announce(walker, walker->events->end);
    }
    walker->region = REGION_SKIPPED;
    while (walker->depth > depth) {
        walker->boundaries.len = walker->open[--walker->depth].offset;
        announce(walker, walker->events->close);
    }
}

/* Acts on the line if it is a boundary of any open multipart, as inner ones may be left open. */
static bool take_boundary(struct walker *walker, struct span line)
{
    if (walker->depth == 0 || !span_equal(span_take(&line, 2), LITERAL("--")))
        return false;
    while (line.len > 0 && ascii_is_space(line.data[line.len - 1]))
        line.len--;
    bool may_close = line.len > 2 && span_ends(line, "--");
    for (size_t depth = walker->depth; depth > 0; depth--) {
        struct multipart multipart = walker->open[depth - 1];
        bool closes = may_close && line.len == multipart.len + 2;
        if ((!closes && line.len != multipart.len) ||
            memcmp(line.data, walker->boundaries.data + multipart.offset, multipart.len) != 0)
            continue;
        walker->result.malformed |= depth < walker->depth;
        unwind(walker, depth - closes);
        if (!closes) {
            announce(walker, walker->events->child);
            begin_header(walker, multipart.is_digest);
            walker->started = true;
        }
        return true;
    }
    return false;
}

/* The length of the name with which a header line starts, or 0 if it is no such line. */
static size_t header_name_length(struct span line)
{
    size_t len = 0;
    while (len < line.len && line.data[len] > ' ' && line.data[len] < 0x7f && line.data[len] != ':')
        len++;
    size_t colon = len;
    while (colon < line.len && (line.data[colon] == ' ' || line.data[colon] == '\t'))
        colon++;
    return colon < line.len && line.data[colon] == ':' ? len : 0;
}

/* An mbox separator has a time of day or a lone sender, which sets it apart from prose. */
static bool is_mbox_line(struct span line)
{
    span_take(&line, line.len > 0 && line.data[0] == '>');
    if (!span_equal(span_take(&line, 5), LITERAL("From ")))
        return false;
    line = span_trim(line);
    for (size_t i = 1; i + 1 < line.len; i++)
        if (line.data[i] == ':' && ascii_is_digit(line.data[i - 1]) &&
            ascii_is_digit(line.data[i + 1]))
            return true;
    return !span_has(line, " ");
}

/* Forwarding through a mailbox leaves these among the headers. */
static bool is_quoted_mbox_line(struct span line)
{
    return span_starts_fold(line, ">") && is_mbox_line(line);
}

static void add_to_field(struct walker *walker, struct span bytes)
{
    struct buf *field = &walker->field;
    if (walker->straying)
        add_bounded(walker, &walker->preamble, bytes, LIMIT_PREAMBLE);
    bool ends_line = bytes.len > 0 && bytes.data[bytes.len - 1] == '\n';
    bytes.len -= ends_line;
    add_bounded(walker, field, bytes, LIMIT_RAW_HEADER);
    if (ends_line && field->len > 0 && field->data[field->len - 1] == '\r')
        field->len--;
}

/* As in Postfix, a line that is no header starts the body. Inside a part clients read on instead,
 * so there it is the start of the content only if no Content-* header follows it. */
static bool take_other_line(struct walker *walker, struct span line)
{
    bool is_blank = span_trim(line).len == 0;
    bool is_stray = !is_blank && (walker->name_len > 0 || walker->straying);
    walker->result.malformed |= is_stray;
    if (!is_stray || !walker->in_body) {
        end_header(walker);
        return is_blank && !walker->mid_line;
    }
    end_field(walker);
    if (!walker->straying)
        walker->preamble.len = 0;
    walker->straying = true;
    add_to_field(walker, line);
    return true;
}

/* After leading blank lines, only a well-known or hyphenated name is taken for a header. */
static bool is_usual_header(struct span name)
{
    static const char *const plain_names[] = { "Received", "From", "To", "Subject", "Date" };
    return span_has(name, "-") || text_choice(name, plain_names, COUNT_OF(plain_names)) >= 0;
}

/* Whether the first line that is not blank starts a header, rather than a bare text. */
static bool starts_header(const struct walker *walker, struct span line)
{
    struct span rest = line, name = span_take(&rest, header_name_length(line));
    if (name.len == 0)
        return is_mbox_line(line);
    return !span_starts_fold(rest, "://") && (!walker->after_blank || is_usual_header(name));
}

/* False if the line belongs to the body. */
static bool take_header_line(struct walker *walker, struct span *line)
{
    bool is_first = !walker->started;
    if (is_first && span_starts_fold(*line, "\xef\xbb\xbf"))
        span_take(line, 3);
    /* A message that was saved or pasted may have blank lines above it. */
    if (is_first && !walker->in_body && !walker->mid_line && span_trim(*line).len == 0) {
        walker->after_blank = true;
        return true;
    }
    walker->started = true;
    size_t name_len = header_name_length(*line);
    if (is_first ? starts_header(walker, *line)
                 : name_len > 0 || (!walker->in_body && is_quoted_mbox_line(*line))) {
        end_field(walker);
        walker->name_len = name_len;
        walker->straying = walker->straying && !span_starts_fold(*line, "Content-");
    } else if (walker->name_len == 0 || (line->data[0] != ' ' && line->data[0] != '\t')) {
        return take_other_line(walker, *line);
    }
    add_to_field(walker, *line);
    return true;
}

/* Deals with the head of a line. `rest` is what follows it in this chunk. */
static void take_line(struct walker *walker, struct span line, struct span rest)
{
    bool was_in_body = walker->in_body;
    walker->mid_line = line.data[line.len - 1] != '\n';
    bool taken = take_boundary(walker, line);
    while (!taken && walker->region == REGION_HEADER)
        taken = take_header_line(walker, &line) || take_boundary(walker, line);
    if (!taken)
        add_content(walker, line);
    if (walker->in_body && !was_in_body) {
        add_raw_body(walker, line);
        add_raw_body(walker, rest);
    }
}

static void feed_line_head(struct walker *walker, struct span *rest)
{
    struct span window = *rest;
    window = span_take(&window, LIMIT_LINE_HEAD - walker->head.len);
    struct span line = span_take(&window, span_find(window, '\n') + 1);
    span_take(rest, line.len);
    bool complete =
        line.data[line.len - 1] == '\n' || walker->head.len + line.len == LIMIT_LINE_HEAD;
    if (!complete || walker->head.len > 0) {
        buf_add(&walker->head, line.data, line.len);
        line = buf_span(&walker->head);
    }
    if (complete) {
        take_line(walker, line, *rest);
        walker->head.len = 0;
    }
}

/* The length of what stands before the next line that may be a boundary. */
static size_t content_length(const struct walker *walker, struct span rest)
{
    if (walker->depth == 0)
        return rest.len;
    size_t len = 0;
    for (; len + sizeof(block) < rest.len; len += sizeof(block)) {
        size_t found = block_first((block_at(rest.data + len) == '\n') &
                                   (block_at(rest.data + len + 1) == '-'));
        if (found < sizeof(block))
            return len + found + 1;
    }
    for (; len + 1 < rest.len; len++)
        if (rest.data[len] == '\n' && rest.data[len + 1] == '-')
            return len + 1;
    return rest.len;
}

void walker_feed(struct walker *walker, struct span chunk)
{
    if (walker->in_body)
        add_raw_body(walker, chunk);
    while (chunk.len > 0) {
        bool in_header = walker->region == REGION_HEADER;
        if (!walker->mid_line &&
            (in_header || walker->head.len > 0 || (walker->depth > 0 && chunk.data[0] == '-'))) {
            feed_line_head(walker, &chunk);
            continue;
        }
        struct span run = span_take(&chunk, in_header ? span_find(chunk, '\n') + 1
                                                      : content_length(walker, chunk));
        if (in_header)
            add_to_field(walker, run);
        else
            add_content(walker, run);
        walker->mid_line = run.data[run.len - 1] != '\n';
    }
}

struct walker_result walker_finish(struct walker *walker)
{
    if (walker->head.len > 0)
        take_line(walker, buf_span(&walker->head), LITERAL(""));
    walker->result.malformed |= walker->depth > 0;
    unwind(walker, 0);

    struct walker_result result = walker->result;
    struct buf *bufs[] = { &walker->head, &walker->field, &walker->boundaries, &walker->preamble };
    result.failed = !part_free(&walker->headers);
    for (size_t i = 0; i < COUNT_OF(bufs); i++) {
        result.failed |= bufs[i]->failed;
        buf_free(bufs[i]);
    }
    free(walker);
    return result;
}
