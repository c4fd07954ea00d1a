/* winmail.dat: Outlook's wrapping of a message's text and files. */
#include <stdio.h>
#include <stdlib.h>
#include <ytnef.h>

#include "tools/extract/extract.h"
#include "tools/extract/rtf.h"

#define LABEL_SIZE 16
#define RTF_HEADER_SIZE 16 /* two sizes, the kind of packing, and a checksum (MS-OXRTFCP) */

static struct span bytes_of(const variableLength *value)
{
    bool is_there =
        (intptr_t)value != -1 && value != NULL && value->data != NULL && value->size > 0;
    return is_there ? (struct span){ (const char *)value->data, (size_t)value->size } : LITERAL("");
}

static struct span before_nul(struct span text)
{
    return span_cut(&text, '\0');
}

static struct span find(MAPIProps *properties, unsigned type, unsigned id)
{
    struct span value = bytes_of(MAPIFindProperty(properties, PROP_TAG(type, id)));
    /* libytnef makes these a string in UTF-8, but leaves their size as it was. */
    return type == PT_UNICODE ? span_of(value.data) : value;
}

static void label_code_page(char label[LABEL_SIZE], struct span number)
{
    const unsigned char *bytes = (const unsigned char *)number.data;
    snprintf(label, LABEL_SIZE, "cp%u",
             number.len >= 2 ? bytes[0] | (unsigned)bytes[1] << 8 : 1252);
}

static void add_rich_text(struct output *output, MAPIProps *properties)
{
    variableLength *value = MAPIFindProperty(properties, PROP_TAG(PT_BINARY, PR_RTF_COMPRESSED));
    struct span rest = bytes_of(value), header = span_take(&rest, RTF_HEADER_SIZE);
    int size = 0;
    /* libytnef gives nothing for text that is not packed. */
    if (span_has(header, "MELA")) {
        rtf_extract(output, rest);
    } else if (span_has(header, "LZFu")) {
        BYTE *text = DecompressRTF(value, &size);
        if (text != NULL)
            rtf_extract(output, (struct span){ (const char *)text, (size_t)size });
        free(text);
    }
}

/* The first form that it has. */
static void add_body(struct output *output, TNEFStruct *tnef)
{
    MAPIProps *properties = &tnef->MapiProperties;
    char own[LABEL_SIZE], internet[LABEL_SIZE];
    label_code_page(own, bytes_of(&tnef->CodePage));
    label_code_page(internet, find(properties, PT_LONG, PR_INTERNET_CPID));
    const struct {
        enum record_kind kind;
        const char *charset;
        struct span text;
    } forms[] = {
        { RECORD_HTML, internet, find(properties, PT_BINARY, PR_BODY_HTML) },
        { RECORD_HTML, "utf-8", find(properties, PT_UNICODE, PR_BODY_HTML) },
        { RECORD_HTML, own, find(properties, PT_STRING8, PR_BODY_HTML) },
        { RECORD_TEXT, "", find(properties, PT_UNICODE, PR_BODY) },
        { RECORD_TEXT, own, find(properties, PT_STRING8, PR_BODY) },
        { RECORD_TEXT, own, bytes_of(&tnef->body) },
    };
    size_t i = 0;
    while (i < COUNT_OF(forms) && forms[i].text.len == 0)
        i++;
    if (i < COUNT_OF(forms))
        output_text(output, forms[i].kind, forms[i].charset, forms[i].text);
    else
        add_rich_text(output, properties);
}

/* Outlook shows these as the message's own attachments, so they are read as such. */
static void add_file(struct output *output, Attachment *attachment)
{
    struct span name = find(&attachment->MAPI, PT_UNICODE, PR_ATTACH_LONG_FILENAME);
    if (name.len == 0)
        name = before_nul(find(&attachment->MAPI, PT_STRING8, PR_ATTACH_LONG_FILENAME));
    if (name.len == 0)
        name = before_nul(bytes_of(&attachment->Title));
    output_name(output, name);
    struct span file = bytes_of(&attachment->FileData);
    enum file_format format = format_of(LITERAL(""), name);
    if (format == FILE_TEXT || format == FILE_HTML)
        output_text(output, format == FILE_HTML ? RECORD_HTML : RECORD_TEXT, "", file);
    else if (format < DOCUMENT_FORMAT_COUNT && format != FILE_TNEF && file.len > 0)
        extract(output, format, file);
}

bool extract_tnef(struct output *output, struct span file)
{
    struct buf copy = { 0 };
    TNEFStruct tnef = { .Debug = 0 };
    buf_add(&copy, file.data, file.len); /* libytnef wants bytes that it may change */
    TNEFInitialize(&tnef);
    bool ok = TNEFParseMemory((BYTE *)copy.data, (long)copy.len, &tnef) == 0;
    buf_free(&copy);
    /* After a failure its lists of properties may be half made, so they are neither read nor freed.
     */
    if (!ok)
        TNEFInitMapi(&tnef.MapiProperties);
    add_body(output, &tnef);
    for (Attachment *attachment = &tnef.starting_attach; attachment != NULL;
         attachment = attachment->next) {
        if (!ok)
            TNEFInitMapi(&attachment->MAPI);
        add_file(output, attachment);
    }
    TNEFFree(&tnef);
    return ok;
}
