#include "mailbox/gmail.h"

#include "base/text.h"
#include "mail/mime/encoded_words.h"
#include "mailbox/flags.h"

/* Labels are in the language of the account. */
static const char *const unread_labels[] = {
    "Unread",        "Ungelesen",      "Non lus",    "Non lu",     "No leídos", "No leído",
    "Não lidas",     "Não lida",       "Da leggere", "Ongelezen",  "Oläst",     "Olästa",
    "Ulest",         "Ulæst",          "Lukematon",  "Nepřečtené", "Okunmamış", "Olvasatlan",
    "Непрочитанные", "Nieprzeczytane", "未読",       "未读",       "未讀",      "읽지않음",
};

/* Takes the next label off a list with commas. One that holds a comma is in quotation marks. */
static struct span take_label(struct span *rest)
{
    size_t len = 0;
    for (bool quoted = false; len < rest->len && (quoted || rest->data[len] != ','); len++)
        quoted ^= rest->data[len] == '"';
    struct span label = span_take(rest, len);
    span_take(rest, 1);
    return span_unquote(span_trim(label));
}

struct gmail_labels gmail_labels(struct folder_rules *rules, const char *value)
{
    struct gmail_labels labels = { FOLDER_OTHER, .flags = MAIL_SEEN };
    struct buf decoded = { 0 }, name = { 0 };
    words_decode(&decoded, span_of(value));
    for (struct span rest = buf_span(&decoded); rest.len > 0;) {
        struct span label = take_label(&rest);
        buf_clear(&name);
        text_add_printable(&name, label);
        enum folder_role role = folder_role(rules, buf_text(&name));
        if (text_choice(label, unread_labels, COUNT_OF(unread_labels)) >= 0)
            labels.flags &= ~(unsigned)MAIL_SEEN;
        if (role == FOLDER_JUNK)
            labels.flags |= MAIL_JUNK;
        if (role > labels.role) {
            labels.role = role;
            buf_clear(&labels.folder);
            buf_add_text(&labels.folder, buf_text(&name));
        }
    }
    buf_free(&decoded);
    buf_free(&name);
    return labels;
}
