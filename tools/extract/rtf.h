/* The rich text in which Outlook keeps a message's body. Debian has no library for it. */
#ifndef TOOLS_EXTRACT_RTF_H
#define TOOLS_EXTRACT_RTF_H
#include "tools/extract/output.h"

/* Writes its text and links, or the HTML that it wraps (MS-OXRTFEX). Any bytes will do. */
void rtf_extract(struct output *output, struct span rtf);
#endif
