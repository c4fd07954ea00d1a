#include "tools/extract/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdio.h>

#include "tools/extract/extract.h"

#define MOST_BYTES (8 << 20) /* of one XML file; the rest is not even unpacked */

static const struct dialect {
    const char *shown, *unshown; /* text counts inside the first, unless inside the second */
    const char *breaks;          /* these part words */
} dialects[] = {
    [XML_SVG] = { "text foreignObject", "script style title desc",
                  "text br div p li td h1 h2 h3 button" },
    /* instrText holds fields, among them HYPERLINK "...". */
    [XML_OFFICE_OPEN] = { "t instrText", "rPh", "p si is br cr tab fldChar" },
    [XML_OPEN_DOCUMENT] = { "p h", "annotation binary-data", "p h s tab line-break" },
};

struct reading {
    struct output *output;
    const struct dialect *dialect;
    xml_read_fn *read;
    void *context;
    size_t size;           /* read so far */
    size_t shown, unshown; /* how many such elements are open */
    struct buf text;
};

static bool is_listed(const char *list, const xmlChar *name)
{
    for (struct span rest = span_of(list); rest.len > 0;)
        if (span_is(span_cut(&rest, ' '), (const char *)name))
            return true;
    return false;
}

static struct reading *reading_of(void *parser)
{
    return ((xmlParserCtxtPtr)parser)->_private;
}

/* Runs of white space take one byte, so that they cannot use up the room. */
static void add_text(struct reading *reading, struct span text)
{
    struct buf *out = &reading->text;
    for (size_t i = 0; i < text.len && out->len < output_text_room(reading->output); i++)
        if (!ascii_is_space(text.data[i]) ||
            (out->len > 0 && !ascii_is_space(out->data[out->len - 1])))
            buf_add_char(out, text.data[i]);
}

/* libxml2 gives five pointers for each: the local name, two more, and the ends of the value. */
static struct span attribute(const xmlChar **attributes, int count, const char *name)
{
    for (; count > 0; count--, attributes += 5)
        if (strcmp((const char *)attributes[0], name) == 0)
            return (struct span){ (const char *)attributes[3],
                                  (size_t)(attributes[4] - attributes[3]) };
    return LITERAL("");
}

static void on_start(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int count, int defaulted,
                     const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted;
    struct reading *reading = reading_of(parser);
    reading->shown += is_listed(reading->dialect->shown, name);
    reading->unshown += is_listed(reading->dialect->unshown, name);
    /* In SVG a span with an x of its own starts a line. */
    if (is_listed(reading->dialect->breaks, name) ||
        (is_listed("tspan", name) && attribute(attributes, count, "x").len > 0))
        add_text(reading, LITERAL("\n"));
    if (is_listed("a", name))
        output_link(reading->output, attribute(attributes, count, "href"));
    else if (is_listed("Relationship", name) &&
             span_is(attribute(attributes, count, "TargetMode"), "External"))
        output_link(reading->output, attribute(attributes, count, "Target"));
}

static void on_end(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    struct reading *reading = reading_of(parser);
    reading->shown -= reading->shown > 0 && is_listed(reading->dialect->shown, name);
    reading->unshown -= reading->unshown > 0 && is_listed(reading->dialect->unshown, name);
    if (is_listed(reading->dialect->breaks, name))
        add_text(reading, LITERAL("\n"));
}

static void on_characters(void *parser, const xmlChar *text, int len)
{
    struct reading *reading = reading_of(parser);
    if (reading->shown > 0 && reading->unshown == 0)
        add_text(reading, (struct span){ (const char *)text, (size_t)len });
}

static int read_more(void *context, char *room, int size)
{
    struct reading *reading = context;
    int len = reading->size < MOST_BYTES ? reading->read(reading->context, room, size) : 0;
    reading->size += len > 0 ? (size_t)len : 0;
    return len;
}

static xmlParserInputPtr load_nothing(const char *url, const char *id, xmlParserCtxtPtr parser)
{
    (void)url, (void)id, (void)parser;
    return NULL;
}

bool xml_extract(struct output *output, enum xml_dialect dialect, xml_read_fn *read, void *context)
{
    struct reading reading = { output, &dialects[dialect], read, context, .size = 0 };
    /* libxml2's own handlers stay for the entities that a file declares. */
    xmlSAXHandler handlers;
    xmlSAXVersion(&handlers, 2);
    handlers.startElementNs = on_start;
    handlers.endElementNs = on_end;
    handlers.characters = handlers.ignorableWhitespace = handlers.cdataBlock = on_characters;
    handlers.comment = NULL;
    handlers.processingInstruction = NULL;
    handlers.reference = NULL;
    xmlSetExternalEntityLoader(load_nothing);
    xmlParserCtxtPtr parser =
        xmlCreateIOParserCtxt(&handlers, NULL, read_more, NULL, &reading, XML_CHAR_ENCODING_NONE);
    if (parser == NULL)
        return false;
    parser->_private = &reading;
    xmlCtxtUseOptions(parser, XML_PARSE_RECOVER | XML_PARSE_NOENT | XML_PARSE_NONET |
                                  XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    bool ok = xmlParseDocument(parser) == 0 || reading.size >= MOST_BYTES;
    output_text(output, RECORD_TEXT, "", buf_span(&reading.text));
    buf_free(&reading.text);
    xmlFreeDoc(parser->myDoc);
    xmlFreeParserCtxt(parser);
    return ok;
}

static int read_span(void *context, char *room, int size)
{
    struct span piece = span_take(context, (size_t)size);
    memcpy(room, piece.data, piece.len);
    return (int)piece.len;
}

bool extract_svg(struct output *output, struct span file)
{
    return xml_extract(output, XML_SVG, read_span, &file);
}

void xml_load_charset(struct span file)
{
    char start[256] = "", name[41];
    memcpy(start, file.data, file.len < sizeof start ? file.len : sizeof start - 1);
    const char *declared = strstr(start, "encoding");
    /* The handler is never closed, which keeps the module loaded. */
    if (declared != NULL && sscanf(declared, "encoding%*[= \"']%40[-_.A-Za-z0-9]", name) == 1)
        xmlFindCharEncodingHandler(name);
}
