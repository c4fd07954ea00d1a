#include "mailbox/folders.h"

#include <string.h>

#include "mailbox/split.h"
#include "tests/unit/unit.h"

#define OLD 10
#define NEW 1000

static const struct {
    const char *folder;
    unsigned flags;
    int64_t time;
    const char *want;
} cases[] = {
    { "Junk", 0, NEW, "spam" },
    { "sPAM", MAIL_SEEN | MAIL_ANSWERED, OLD, "spam" },
    { "INBOX.Junk", 0, NEW, "spam" },
    { "Junk/2025", 0, NEW, "spam" },
    { "Archive.Spam", 0, NEW, "spam" },
    { "[Gmail]/Spam", 0, NEW, "spam" },
    { "Pourriel", 0, NEW, "spam" },
    { "Junk", MAIL_DELETED, NEW, "deleted" },
    { "Junk/Not Spam", 0, NEW, "ham" },
    { "Junkyard", MAIL_SEEN, OLD, "unknown folder" },
    { "Archive", 0, NEW, "ham" },
    { "Archives.2024", MAIL_SEEN, NEW, "ham" },
    { "Work.Done", 0, NEW, "ham" },
    { "INBOX", MAIL_SEEN, OLD, "ham" },
    { "INBOX", MAIL_SEEN, 0, "ham" },
    { "INBOX", MAIL_SEEN, NEW, "recent" },
    { "INBOX", MAIL_ANSWERED, NEW, "ham" },
    { "INBOX", 0, OLD, "unread" },
    { "INBOX", MAIL_SEEN | MAIL_DRAFT, OLD, "draft" },
    { "INBOX.Lists", MAIL_SEEN, OLD, "unknown folder" },
    { "Lists", MAIL_ANSWERED, NEW, "ham" },
    { "Trash", MAIL_ANSWERED, OLD, "in Trash" },
    { "Trash.Junk", 0, OLD, "in Trash" },
    { "Drafts", MAIL_SEEN, OLD, "draft" },
    { "Sent Items", MAIL_ANSWERED, OLD, "sent" },
};

START_TEST(folder_and_flags_give_the_label)
{
    struct folder_rules rules = { (const char *[]){ "pourriel", NULL },
                                  (const char *[]){ "Work.Done", NULL }, .inbox_before = 100 };
    struct sorting sorting =
        folder_sort(&rules, folder_role(&rules, cases[_i].folder), cases[_i].flags, cases[_i].time);
    const char *got = sorting.label != LABEL_NONE ? label_names[sorting.label] : sorting.reason;
    ck_assert_msg(strcmp(got, cases[_i].want) == 0, "%s: %s", cases[_i].folder, got);
}
END_TEST

START_TEST(only_the_end_of_a_maildir_name_holds_flags)
{
    ck_assert_uint_eq(maildir_flags("1700000000.M1.HOST,S=232,W=242"), 0);
    ck_assert_uint_eq(maildir_flags("1700000000.M1.HOST,S=232:2,Fsrt"), 0);
    ck_assert_uint_eq(maildir_flags("1.h:2,RS"), MAIL_SEEN | MAIL_ANSWERED);
    ck_assert_uint_eq(maildir_flags("1.h:2,DT"), MAIL_DRAFT | MAIL_DELETED);
    ck_assert_int_eq(maildir_time("1700000000.M1.host"), 1700000000);
    ck_assert_int_eq(maildir_time("17.host"), 0);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, folder_and_flags_give_the_label, cases);
    tcase_add_test(tests, only_the_end_of_a_maildir_name_holds_flags);
}
