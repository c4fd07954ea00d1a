#include <poppler.h>

#include "tools/extract/extract.h"

#define MOST_PAGES 5

static void add_links(struct output *output, PopplerPage *page)
{
    GList *links = poppler_page_get_link_mapping(page);
    for (const GList *item = g_list_last(links); item != NULL; item = item->prev) {
        const PopplerAction *action = ((const PopplerLinkMapping *)item->data)->action;
        if (action != NULL && action->type == POPPLER_ACTION_URI)
            output_link(output, span_of(action->uri.uri));
    }
    poppler_page_free_link_mapping(links);
}

bool extract_pdf(struct output *output, struct span file)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(file.data, file.len);
    PopplerDocument *document = poppler_document_new_from_bytes(bytes, NULL, NULL);
    if (document == NULL)
        return false;
    for (int i = 0; i < MOST_PAGES && i < poppler_document_get_n_pages(document); i++) {
        PopplerPage *page = poppler_document_get_page(document, i);
        if (page == NULL)
            continue;
        add_links(output, page);
        g_autofree char *text = poppler_page_get_text(page);
        output_text(output, RECORD_TEXT, "", span_of(text));
        g_object_unref(page);
    }
    g_object_unref(document);
    return true;
}
