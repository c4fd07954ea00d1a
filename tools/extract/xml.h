/* The text and links of XML, by the local names of its elements. */
#ifndef TOOLS_EXTRACT_XML_H
#define TOOLS_EXTRACT_XML_H
#include "tools/extract/output.h"

enum xml_dialect {
    XML_SVG,
    XML_OFFICE_OPEN,
    XML_OPEN_DOCUMENT
};

/* Gives up to `size` bytes, 0 at the end and -1 on failure. */
typedef int xml_read_fn(void *context, char *room, int size);

/* False if it is not well formed. What could be made out is written all the same. */
bool xml_extract(struct output *output, enum xml_dialect dialect, xml_read_fn *read, void *context);

/* Call it before the sandbox closes, in which iconv could not load the module for the charset that
 * a file declares. Nothing is converted yet. */
void xml_load_charset(struct span file);
#endif
