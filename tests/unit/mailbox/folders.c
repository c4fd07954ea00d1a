#include "mailbox/folders.h"

#include <string.h>

#include "mailbox/flags.h"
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
    { "Müll", 0, NEW, "spam" },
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
    { "Sent", MAIL_DELETED, OLD, "deleted" },
    { "INBOX", MAIL_SEEN | MAIL_JUNK, OLD, "marked as junk" },
    { "Archive", MAIL_JUNK | MAIL_NOT_JUNK, OLD, "marked as junk" },
    { "INBOX", MAIL_NOT_JUNK, OLD, "unread" },
    { "Junk", MAIL_NOT_JUNK, OLD, "marked as not junk" },
    { "Junk", MAIL_JUNK | MAIL_NOT_JUNK, OLD, "spam" },
    { "Sent Items", MAIL_ANSWERED, OLD, "sent" },
};

START_TEST(folder_and_flags_give_the_label)
{
    struct folder_rules rules = { (const char *[]){ "m&APw-LL", NULL },
                                  (const char *[]){ "Work.Done", NULL }, .inbox_before = 100 };
    struct sorting sorting =
        folder_sort(&rules, folder_role(&rules, cases[_i].folder), cases[_i].flags, cases[_i].time);
    const char *got = sorting.label != LABEL_NONE ? label_names[sorting.label] : sorting.reason;
    ck_assert_msg(strcmp(got, cases[_i].want) == 0, "%s: %s", cases[_i].folder, got);
}
END_TEST

static const struct {
    const char *folder;
    enum folder_role role;
} names[] = {
    { "INBOX.Deleted Items", FOLDER_TRASH },
    { "Trash.2026", FOLDER_TRASH },
    { "Junk.Phishing", FOLDER_JUNK },
    { "[Gmail]/Corbeille", FOLDER_TRASH },
    { "ÉLÉMENTS ENVOYÉS", FOLDER_SENT },
    { "Entwu\u0308rfe", FOLDER_DRAFTS },
    { "INBOX/Entw&APw-rfe", FOLDER_DRAFTS },
    { "спам", FOLDER_JUNK },
    { "&BCEEPwQwBDw-", FOLDER_JUNK },
    { "R&D.&BCEEPwQwBDw-", FOLDER_JUNK },
    { "ΑΝΕΠΙΘΎΜΗΤΑ", FOLDER_JUNK },
    { "迷惑ﾒｰﾙ", FOLDER_JUNK },
    { "Posteingang", FOLDER_INBOX },
    { "Posteingang/Kunden", FOLDER_OTHER },
    { "Skrap", FOLDER_OTHER },
    { "Spam reports", FOLDER_OTHER },
    { "&BCEEPwQwBDw", FOLDER_OTHER },
    { "Sp\xff\xfe", FOLDER_OTHER },
    { "", FOLDER_OTHER },
};

START_TEST(names_are_known_in_any_language_case_and_encoding)
{
    enum folder_role role = folder_role(&(struct folder_rules){ 0 }, names[_i].folder);
    ck_assert_msg(role == names[_i].role, "%s: %d", names[_i].folder, role);
}
END_TEST

/* It would not if it stood under two roles, or held a separator. */
START_TEST(each_listed_name_has_its_role)
{
    static const struct {
        const char *name;
        enum folder_role role;
    } listed[] = {
#include "lib/mailbox/folder_names.inc"
    };
    for (size_t i = 0; i < COUNT_OF(listed); i++)
        ck_assert_msg(folder_role(&(struct folder_rules){ 0 }, listed[i].name) == listed[i].role,
                      "%s", listed[i].name);
}
END_TEST

START_TEST(names_are_shown_decoded)
{
    struct buf text = { 0 };
    folder_decode(&text, "R&D/Q&-A.Entw&APw-rfe/Büro.&ABs-[2J");
    ck_assert_str_eq(buf_text(&text), "R&D/Q&A.Entwürfe/Büro. [2J");
    buf_free(&text);
}
END_TEST

START_TEST(only_the_end_of_a_maildir_name_holds_flags)
{
    struct keywords keywords = { .flags = { MAIL_JUNK } };
    ck_assert_uint_eq(maildir_flags("1700000000.M1.a,S=232,W=242", &keywords), 0);
    ck_assert_uint_eq(maildir_flags("1700000000.M1.HOST,S=232:2,Fsrt", &keywords), 0);
    ck_assert_uint_eq(maildir_flags("1.h:2,RS", &keywords), MAIL_SEEN | MAIL_ANSWERED);
    ck_assert_uint_eq(maildir_flags("1.h:2,DTa", &keywords), MAIL_JUNK | MAIL_DRAFT | MAIL_DELETED);
    ck_assert_int_eq(maildir_time("1700000000.M1.host"), 1700000000);
    ck_assert_int_eq(maildir_time("17.host"), 0);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, folder_and_flags_give_the_label, cases);
    unit_add_table(tests, names_are_known_in_any_language_case_and_encoding, names);
    tcase_add_test(tests, each_listed_name_has_its_role);
    tcase_add_test(tests, names_are_shown_decoded);
    tcase_add_test(tests, only_the_end_of_a_maildir_name_holds_flags);
}
