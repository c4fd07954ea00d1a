#include "tools/extract/extract.h"

bool extract(struct output *output, enum file_format format, struct span file)
{
    static extractor_fn *const extractors[DOCUMENT_FORMAT_COUNT] = {
        [FILE_PDF] = extract_pdf,   [FILE_CALENDAR] = extract_calendar,
        [FILE_SVG] = extract_svg,   [FILE_OFFICE] = extract_office,
        [FILE_TNEF] = extract_tnef, [FILE_ARCHIVE] = extract_archive,
    };
    return extractors[format](output, file);
}
