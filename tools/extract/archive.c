/* Archives, of which only the names are read, and office files, which are zip archives of XML. */
#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>

#include "tools/extract/extract.h"
#include "tools/extract/xml.h"

#define MOST_ENTRIES 5000

/* The files that hold text or links, the main text first. */
static const struct member {
    const char *pattern;
    enum xml_dialect dialect;
    int round;
} members[] = {
    { "content.xml", XML_OPEN_DOCUMENT, 0 },
    { "word/document*.xml", XML_OFFICE_OPEN, 0 },
    { "xl/sharedStrings.xml", XML_OFFICE_OPEN, 0 },
    { "ppt/slides/*.xml", XML_OFFICE_OPEN, 0 },
    { "*/_rels/*.rels", XML_OFFICE_OPEN, 0 },
    { "word/header*.xml", XML_OFFICE_OPEN, 1 },
    { "word/foot*.xml", XML_OFFICE_OPEN, 1 },
    { "xl/drawings/*.xml", XML_OFFICE_OPEN, 1 },
    { "xl/worksheets/sheet1.xml", XML_OFFICE_OPEN, 1 }, /* for strings that are not shared */
};

typedef bool entry_fn(struct output *output, struct archive *archive, struct archive_entry *entry,
                      int round);

/* Frees the archive. */
static bool each_entry(struct output *output, struct archive *archive, struct span file,
                       entry_fn *each, int round)
{
    struct archive_entry *entry;
    int status = archive_read_open_memory(archive, file.data, file.len);
    bool ok = true;
    for (int i = 0; (status == ARCHIVE_OK || status == ARCHIVE_WARN) && i < MOST_ENTRIES &&
                    output_wants_names(output);
         i++) {
        status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
            ok &= each(output, archive, entry, round);
    }
    archive_read_free(archive);
    return ok && status >= ARCHIVE_WARN;
}

static bool add_name(struct output *output, struct archive *archive, struct archive_entry *entry,
                     int round)
{
    (void)round;
    const char *name = archive_entry_pathname(entry);
    /* Anything is "raw", and is called "data" unless a gzip header names it. */
    if (archive_format(archive) == ARCHIVE_FORMAT_RAW && span_is(span_of(name), "data"))
        return archive_filter_count(archive) > 1;
    if (archive_entry_filetype(entry) != AE_IFDIR)
        output_name(output, span_of(name));
    return true;
}

bool extract_archive(struct output *output, struct span file)
{
    /* Not all that libarchive knows: some of the rest would run programs or open files. */
    static int (*const supports[])(struct archive *) = {
        archive_read_support_filter_bzip2, archive_read_support_filter_compress,
        archive_read_support_filter_gzip,  archive_read_support_filter_xz,
        archive_read_support_filter_zstd,  archive_read_support_format_7zip,
        archive_read_support_format_cab,   archive_read_support_format_iso9660,
        archive_read_support_format_lha,   archive_read_support_format_rar,
        archive_read_support_format_rar5,  archive_read_support_format_raw,
        archive_read_support_format_tar,   archive_read_support_format_zip,
    };
    struct archive *archive = archive_read_new();
    for (size_t i = 0; archive != NULL && i < COUNT_OF(supports); i++)
        supports[i](archive);
    return archive != NULL && each_entry(output, archive, file, add_name, 0);
}

static int read_entry(void *archive, char *room, int size)
{
    la_ssize_t len = archive_read_data(archive, room, (size_t)size);
    return len < 0 ? -1 : (int)len;
}

static bool add_member(struct output *output, struct archive *archive, struct archive_entry *entry,
                       int round)
{
    const char *name = archive_entry_pathname(entry);
    for (size_t i = 0; name != NULL && i < COUNT_OF(members); i++) {
        const struct member *member = &members[i];
        bool is_wanted = output_text_room(output) > 0 || span_ends(span_of(name), ".rels");
        if (member->round == round && is_wanted &&
            fnmatch(member->pattern, name, FNM_CASEFOLD) == 0)
            return xml_extract(output, member->dialect, read_entry, archive);
    }
    return true;
}

bool extract_office(struct output *output, struct span file)
{
    bool ok = true;
    for (int round = 0; round <= members[COUNT_OF(members) - 1].round; round++) {
        struct archive *archive = archive_read_new();
        if (archive == NULL)
            return false;
        archive_read_support_format_zip(archive);
        ok &= each_entry(output, archive, file, add_member, round);
    }
    return ok;
}
