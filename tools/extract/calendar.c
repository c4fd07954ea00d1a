#include <libical/ical.h>

#include "tools/extract/extract.h"

#define MOST_LEFT_OPEN 3 /* an alarm in an event in a calendar */

static void add_property(struct output *output, icalproperty *property)
{
    const icalvalue *value = icalproperty_get_value(property);
    icalproperty_kind kind = icalproperty_isa(property);
    if (value == NULL)
        return;
    if (kind == ICAL_SUMMARY_PROPERTY || kind == ICAL_DESCRIPTION_PROPERTY ||
        kind == ICAL_LOCATION_PROPERTY || kind == ICAL_COMMENT_PROPERTY) {
        output_text(output, RECORD_TEXT, "", span_of(icalvalue_get_text(value)));
    } else if (kind == ICAL_URL_PROPERTY) {
        output_link(output, span_of(icalproperty_get_url(property)));
    } else if (kind == ICAL_ATTACH_PROPERTY && icalvalue_isa(value) == ICAL_ATTACH_VALUE) {
        icalattach *attachment = icalvalue_get_attach(value);
        if (attachment != NULL && icalattach_get_is_url(attachment))
            output_link(output, span_of(icalattach_get_url(attachment)));
    } else if (kind == ICAL_X_PROPERTY &&
               span_is_fold(span_of(icalproperty_get_x_name(property)), "X-ALT-DESC")) {
        output_text(output, RECORD_HTML, "",
                    span_of(icalvalue_get_x(value))); /* what Outlook shows */
    }
}

/* The first child, or else the next sibling of the component or of one around it. */
static icalcomponent *next_component(icalcomponent *component)
{
    icalcomponent *next = icalcomponent_get_first_component(component, ICAL_ANY_COMPONENT);
    while (next == NULL && (component = icalcomponent_get_parent(component)) != NULL)
        next = icalcomponent_get_next_component(component, ICAL_ANY_COMPONENT);
    return next;
}

bool extract_calendar(struct output *output, struct span file)
{
    struct buf text = { 0 };
    span_take(&file, span_starts(file, "\xef\xbb\xbf") ? 3 : 0);
    buf_add(&text, file.data, file.len);
    icalerror_set_errors_are_fatal(0);
    icalcomponent *root = NULL;
    /* libical gives nothing for a file that leaves components open, and takes any name after END.
     */
    for (int open = 0; root == NULL && open <= MOST_LEFT_OPEN; open++) {
        root = icalparser_parse_string(buf_text(&text));
        buf_add_text(&text, "\nEND:VCALENDAR\n");
    }
    buf_free(&text);
    if (root == NULL)
        return false;
    for (icalcomponent *component = root; component != NULL; component = next_component(component))
        for (icalproperty *property =
                 icalcomponent_get_first_property(component, ICAL_ANY_PROPERTY);
             property != NULL;
             property = icalcomponent_get_next_property(component, ICAL_ANY_PROPERTY))
            add_property(output, property);
    icalcomponent_free(root);
    return true;
}
