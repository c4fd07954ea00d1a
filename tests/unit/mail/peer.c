#include "tests/unit/mail/peer.h"

#include <gmime/gmime.h>
#include <gumbo.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeFilter, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeMessage, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeParser, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeStream, g_object_unref)

static bool is_listed(const char *name, const char *list)
{
    g_autofree char *key = g_strdup_printf(" %s ", name);
    return strstr(list, key) != NULL;
}

/* NOLINTBEGIN(misc-no-recursion): these follow the trees that the libraries build. */
static void add_node(GString *out, const GumboNode *node)
{
    if (node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE)
        g_string_append(out, node->v.text.text);
    if (node->type != GUMBO_NODE_ELEMENT)
        return;
    const char *tag = gumbo_normalized_tagname(node->v.element.tag);
    if (is_listed(tag, " script style title "))
        return;
    const char *gap =
        is_listed(tag,
                  " address blockquote br button caption center dd dir div dl dt fieldset form"
                  " h1 h2 h3 h4 h5 h6 hr iframe input legend li marquee menu noembed noframes ol"
                  " option p pre select table td textarea th tr ul xmp ")
            ? " "
            : "";
    g_string_append(out, gap);
    for (unsigned i = 0; i < node->v.element.children.length; i++)
        add_node(out, node->v.element.children.data[i]);
    g_string_append(out, gap);
}

/* GMime takes these labels at their word, and mail clients do not. */
static const char *client_charset(const char *label)
{
    g_autofree char *lower = g_ascii_strdown(label, -1);
    if (is_listed(lower, " us-ascii iso-8859-1 "))
        return "windows-1252";
    return is_listed(lower, " big5 ") ? "cp950" : label;
}

static void add_part(GString *out, GMimeObject *part)
{
    GMimeDataWrapper *content = g_mime_part_get_content(GMIME_PART(part));
    if (content == NULL)
        return;
    g_autoptr(GMimeStream) memory = g_mime_stream_mem_new();
    g_autoptr(GMimeStream) filtered = g_mime_stream_filter_new(memory);
    const char *label = g_mime_object_get_content_type_parameter(part, "charset");
    g_autoptr(GMimeFilter) filter = label == NULL || *label == '\0'
                                        ? NULL
                                        : g_mime_filter_charset_new(client_charset(label), "UTF-8");
    if (filter != NULL)
        g_mime_stream_filter_add(GMIME_STREAM_FILTER(filtered), filter);
    g_mime_data_wrapper_write_to_stream(content, filtered);
    g_mime_stream_flush(filtered);
    const GByteArray *bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(memory));
    if (bytes->len == 0)
        return;
    g_autofree char *text = g_utf8_make_valid((const char *)bytes->data, bytes->len);
    if (g_mime_content_type_is_type(g_mime_object_get_content_type(part), "text", "html")) {
        GumboOptions options = kGumboDefaultOptions;
        options.max_errors = 0;
        GumboOutput *tree = gumbo_parse_with_options(&options, text, strlen(text));
        add_node(out, tree->root);
        gumbo_destroy_output(&options, tree);
    } else {
        g_string_append(out, text);
    }
}

/* 2 if there is HTML in it, 1 for plain text, or else 0. */
static int richness(GMimeObject *object)
{
    GMimeContentType *type = g_mime_object_get_content_type(object);
    int best = g_mime_content_type_is_type(type, "text", "html")
                   ? 2
                   : g_mime_content_type_is_type(type, "text", "plain");
    int count =
        GMIME_IS_MULTIPART(object) ? g_mime_multipart_get_count(GMIME_MULTIPART(object)) : 0;
    for (int i = 0; i < count; i++) {
        int inner = richness(g_mime_multipart_get_part(GMIME_MULTIPART(object), i));
        best = MAX(best, inner);
    }
    return best;
}

static void add_object(GString *out, GMimeObject *object);

static void add_multipart(GString *out, GMimeObject *object)
{
    GMimeMultipart *multipart = GMIME_MULTIPART(object);
    int count = g_mime_multipart_get_count(multipart), best = richness(object);
    if (count == 0 && g_mime_multipart_get_prologue(multipart) != NULL) {
        g_autofree char *text = g_utf8_make_valid(g_mime_multipart_get_prologue(multipart), -1);
        g_string_append(out, text);
    }
    bool is_choice = g_mime_content_type_is_type(g_mime_object_get_content_type(object),
                                                 "multipart", "alternative");
    for (int i = count - 1; i >= 0; i--) {
        GMimeObject *child = g_mime_multipart_get_part(multipart, i);
        if (is_choice && richness(child) < best)
            continue;
        add_object(out, child);
        if (is_choice)
            break;
    }
}

static void add_object(GString *out, GMimeObject *object)
{
    if (object == NULL)
        return;
    GMimeContentType *type = g_mime_object_get_content_type(object);
    if (GMIME_IS_MULTIPART(object)) {
        add_multipart(out, object);
    } else if (GMIME_IS_MESSAGE_PART(object)) {
        GMimeMessage *message = g_mime_message_part_get_message(GMIME_MESSAGE_PART(object));
        add_object(out, message == NULL ? NULL : g_mime_message_get_mime_part(message));
    } else if (g_mime_content_type_is_type(type, "text", "*") ||
               g_mime_content_type_is_type(type, "message", "*")) {
        add_part(out, object);
    }
    g_string_append_c(out, '\n');
}
/* NOLINTEND(misc-no-recursion) */

GString *peer_text(struct span message)
{
    g_autoptr(GMimeStream) stream = g_mime_stream_mem_new_with_buffer(message.data, message.len);
    g_autoptr(GMimeParser) parser = g_mime_parser_new_with_stream(stream);
    g_autoptr(GMimeMessage) parsed = g_mime_parser_construct_message(parser, NULL);
    GString *text = g_string_new("");
    add_object(text, parsed == NULL ? NULL : g_mime_message_get_mime_part(parsed));
    return text;
}
