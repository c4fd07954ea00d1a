#include "mail/attachments/format.h"

/* In each list '|' parts the items. Types and starts match as prefixes. */
static const struct row {
    const char *name, *extensions, *types, *starts;
} formats[FILE_UNKNOWN] = {
    [FILE_PDF] = { "pdf", "pdf", "application/pdf|application/x-pdf", "%PDF-" },
    [FILE_CALENDAR] = { "calendar", "ics|ical|icalendar|vcs",
                        "text/calendar|text/x-vcalendar|application/ics", "BEGIN:VCALENDAR" },
    [FILE_SVG] = { "svg", "svg", "image/svg", "<svg" },
    [FILE_OFFICE] = { "office",
                      "docx|docm|dotx|dotm|xlsx|xlsm|xltx|xltm|pptx|pptm|ppsx|ppsm|odt|ott|ods|"
                      "odp|odg",
                      "application/vnd.openxmlformats-officedocument.|application/vnd.ms-word.|"
                      "application/vnd.ms-excel.|application/vnd.ms-powerpoint.|application/"
                      "vnd.oasis.opendocument.",
                      "" },
    [FILE_TNEF] = { "tnef", "tnef", "application/ms-tnef|application/vnd.ms-tnef",
                    "\x78\x9f\x3e\x22" },
    [FILE_ARCHIVE] = { "archive",
                       "zip|jar|rar|7z|tar|gz|tgz|bz2|tbz2|xz|txz|zst|z|cab|iso|img|lzh|lha",
                       "application/zip|application/x-zip|application/vnd.rar|application/x-rar|"
                       "application/x-7z|application/x-tar|application/x-gtar|application/gzip|"
                       "application/x-gzip|application/x-compressed|application/"
                       "x-bzip|application/x-xz|"
                       "application/zstd|application/vnd.ms-cab|application/"
                       "x-iso9660|application/x-lzh",
                       "PK\3\4|Rar!\x1a|7z\xbc\xaf|\x1f\x8b" },
    [FILE_TEXT] = { "text", "txt", "", "" },
    [FILE_HTML] = { "html", "html|htm|shtml|shtm|xhtml|xht|hta", "text/html|application/xhtml",
                    "<!doctype html|<html" },
    [FILE_MESSAGE] = { "message", "eml|mht|mhtml", "", "" },
};

const char *format_name(enum file_format format)
{
    return formats[format].name;
}

static bool is_listed(struct span text, const char *list, bool as_prefix)
{
    for (struct span rest = span_of(list); rest.len > 0;) {
        struct span item = span_cut(&rest, '|');
        if ((as_prefix ? text.len >= item.len : text.len == item.len) &&
            strncasecmp(text.data, item.data, item.len) == 0)
            return true;
    }
    return false;
}

static struct span extension_of(struct span name)
{
    /* Windows drops dots and spaces at the end of a name. */
    while (name.len > 0 && (span_ends(name, ".") || ascii_is_space(name.data[name.len - 1])))
        name.len--;
    struct span extension = span_after_last(name, '.');
    return extension.len < name.len ? extension : LITERAL("");
}

enum file_format format_of(struct span type, struct span file_name)
{
    struct span extension = extension_of(file_name);
    for (enum file_format format = 0; extension.len > 0 && format < FILE_UNKNOWN; format++)
        if (is_listed(extension, formats[format].extensions, false))
            return format;
    for (enum file_format format = 0; format < FILE_UNKNOWN; format++)
        if (is_listed(type, formats[format].types, true))
            return format;
    return FILE_UNKNOWN;
}

enum file_format format_of_start(struct span start)
{
    for (enum file_format format = 0; format < FILE_UNKNOWN; format++)
        if (is_listed(span_trim(start), formats[format].starts, true))
            return format;
    return FILE_UNKNOWN;
}
