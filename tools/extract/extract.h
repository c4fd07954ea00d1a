/* One extractor for each format of document. Each gives false if the file is damaged or encrypted,
 * after writing whatever it could read. They rely on the sandbox for time and memory. */
#ifndef TOOLS_EXTRACT_EXTRACT_H
#define TOOLS_EXTRACT_EXTRACT_H
#include "mail/attachments/format.h"
#include "tools/extract/output.h"

typedef bool extractor_fn(struct output *output, struct span file);

extractor_fn extract_pdf, extract_calendar, extract_svg, extract_office, extract_tnef,
    extract_archive;

/* With the extractor for a format below DOCUMENT_FORMAT_COUNT. */
bool extract(struct output *output, enum file_format format, struct span file);
#endif
