#include "mailbox/flags.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "mail/subject.h"
#include "mail/verdict_headers.h"

#define EARLIEST_MAILDIR_TIME 788918400 /* 1995: a smaller number in a name is no time */
#define MAX_KEYWORDS_FILE 8192

/* From Thunderbird's nsMsgMessageFlags. X-Mozilla-Status2 has the bits above the lowest 16. */
enum mozilla_status {
    MOZILLA_READ = 0x1,
    MOZILLA_REPLIED = 0x2,
    MOZILLA_EXPUNGED = 0x8,
    MOZILLA_IMAP_DELETED = 0x200000,
};

static const struct {
    const char *word;
    enum mail_flag flag;
} imap_words[] = {
    { "\\Seen", MAIL_SEEN },       { "\\Answered", MAIL_ANSWERED }, { "\\Draft", MAIL_DRAFT },
    { "\\Deleted", MAIL_DELETED }, { "$Junk", MAIL_JUNK },          { "Junk", MAIL_JUNK },
    { "$Phishing", MAIL_JUNK },    { "$NotJunk", MAIL_NOT_JUNK },   { "NotJunk", MAIL_NOT_JUNK },
    { "NonJunk", MAIL_NOT_JUNK },
};

unsigned imap_flags(struct span words)
{
    unsigned flags = 0;
    while (words.len > 0)
        for (struct span part = span_cut(&words, ' '); part.len > 0;) {
            struct span word = span_trim(span_cut(&part, ','));
            for (size_t i = 0; i < COUNT_OF(imap_words); i++)
                flags |= span_is_fold(word, imap_words[i].word) ? imap_words[i].flag : 0;
        }
    return flags;
}

static unsigned flag_if(struct span letters, char letter, unsigned flag)
{
    return span_find(letters, letter) < letters.len ? flag : 0;
}

static unsigned mozilla_flags(struct span value)
{
    char digits[16];
    text_copy_printable(digits, sizeof digits, value);
    unsigned long status = strtoul(digits, NULL, 16);
    return (status & MOZILLA_READ ? MAIL_SEEN : 0) |
           (status & MOZILLA_REPLIED ? MAIL_ANSWERED : 0) |
           (status & (MOZILLA_EXPUNGED | MOZILLA_IMAP_DELETED) ? MAIL_DELETED : 0);
}

unsigned header_flags(struct span name, struct span value)
{
    if (span_is_fold(name, "Status"))
        return flag_if(value, 'R', MAIL_SEEN);
    if (span_is_fold(name, "X-Status"))
        return flag_if(value, 'A', MAIL_ANSWERED) | flag_if(value, 'T', MAIL_DRAFT) |
               flag_if(value, 'D', MAIL_DELETED);
    if (span_is_fold(name, "X-Mozilla-Status") || span_is_fold(name, "X-Mozilla-Status2"))
        return mozilla_flags(value);
    if (span_is_fold(name, "X-Keywords") || span_is_fold(name, "X-Mozilla-Keys"))
        return imap_flags(value) & (MAIL_JUNK | MAIL_NOT_JUNK);
    return 0;
}

/* Takes the next field off *header, with its folded lines. */
static struct span take_field(struct span *header)
{
    struct span rest = *header;
    do
        span_cut(&rest, '\n');
    while (span_starts(rest, " ") || span_starts(rest, "\t"));
    return span_take(header, header->len - rest.len);
}

unsigned tagged_flag(struct span message)
{
    for (struct span rest = span_trim(message);
         rest.len > 0 && !span_starts(rest, "\n") && !span_starts(rest, "\r\n");) {
        struct span value = take_field(&rest), name = span_cut(&value, ':');
        if (span_is_fold(name, "Subject") ? subject_has_spam_tag(value)
                                          : header_stated_verdict(name, value) != STATED_NOTHING)
            return MAIL_TAGGED;
    }
    return 0;
}

/* Each line is "NUMBER KEYWORD", and 0 is the letter a. */
struct keywords maildir_keywords(const char *folder)
{
    struct keywords keywords = { 0 };
    char path[PATH_MAX], text[MAX_KEYWORDS_FILE];
    snprintf(path, sizeof path, "%s/dovecot-keywords", folder);
    /* The mailbox's owner may have put a link or a pipe there. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return keywords;
    ssize_t len = read(fd, text, sizeof text);
    close(fd);
    for (struct span rest = { text, len > 0 ? (size_t)len : 0 }; rest.len > 0;) {
        struct span line = span_cut(&rest, '\n');
        int64_t number;
        if (text_to_int(span_cut(&line, ' '), 0, COUNT_OF(keywords.flags) - 1, &number))
            keywords.flags[number] = imap_flags(line);
    }
    return keywords;
}

unsigned maildir_flags(const char *name, const struct keywords *keywords)
{
    struct span letters = span_of(strstr(name, ":2,"));
    unsigned flags = flag_if(letters, 'S', MAIL_SEEN) | flag_if(letters, 'R', MAIL_ANSWERED) |
                     flag_if(letters, 'D', MAIL_DRAFT) | flag_if(letters, 'T', MAIL_DELETED);
    for (size_t i = 0; i < COUNT_OF(keywords->flags); i++)
        flags |= flag_if(letters, (char)('a' + i), keywords->flags[i]);
    return flags;
}

int64_t maildir_time(const char *name)
{
    int64_t time = 0;
    text_to_int((struct span){ name, strcspn(name, ".") }, EARLIEST_MAILDIR_TIME, INT64_MAX, &time);
    return time;
}
