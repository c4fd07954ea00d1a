#include "mailbox/survey.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define FROM "From a@example.org Thu Dec 24 18:30:05 2020\n"
#define MESSAGE "Subject: a\n\nb\n"
#define MBOX FROM "Status: RO\n\nb\n"

static const char *at(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", unit_scratch(), name);
    return path;
}

/* Makes the folders on the way. A name that ends in a slash is one too. */
static void put(const char *name, const char *content)
{
    for (const char *slash = strchr(name, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        char folder[256];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - name), name);
        mkdir(at(folder), 0700);
    }
    if (name[strlen(name) - 1] != '/')
        unit_write(name, span_of(content));
}

static bool note_sorted(void *context, const char *user, const char *folder, struct sorting sorting,
                        struct error *err)
{
    (void)err;
    buf_printf(context, "[%s|%s|%s]", user, folder[0] == '/' ? "" : folder,
               sorting.label != LABEL_NONE ? label_names[sorting.label] : sorting.reason);
    return true;
}

static void note_skipped(void *context, const char *path, size_t number, const char *reason)
{
    (void)number;
    buf_printf(context, "(%s: %s)", strrchr(path, '/') + 1, reason);
}

static struct survey start(struct buf *log)
{
    struct error err;
    return (struct survey){ .plan = plan_new(&err),
                            .rules.inbox_before = INT64_MAX,
                            .context = log,
                            .sorted = note_sorted,
                            .skipped = note_skipped };
}

static void finish(struct survey *survey)
{
    plan_free(survey->plan);
    buf_free(survey->context);
}

/* A file whose name has no "." or ":" is an mbox. */
static const struct {
    const char *root;
    enum label label;
    const char *files[5];
    const char *want;
} trees[] = {
    { "r",
      LABEL_NONE,
      { "r/example.org/ann/cur/1:2,S", "r/example.org/ann/.Junk/cur/2:2,",
        "r/example.org/spam/cur/1:2," },
      "[ann@example.org|Junk|spam][ann@example.org|INBOX|ham][spam@example.org|INBOX|unread]" },
    { "example.org",
      LABEL_NONE,
      { "example.org/ann/Maildir/cur/1:2,S" },
      "[ann@example.org|INBOX|ham]" },
    { "vmail.old", LABEL_NONE, { "vmail.old/ann/cur/1:2,S" }, "[ann|INBOX|ham]" },
    { "r", LABEL_NONE, { "r/a/ann@example.org/Maildir/cur/1:2,S" }, "[ann@example.org|INBOX|ham]" },
    { "r",
      LABEL_NONE,
      { "r/ann/Maildir/cur/1:2,S", "r/ann/Documents/Junk", "r/spam/Maildir/cur/1:2,S" },
      "[ann|INBOX|ham][spam|INBOX|ham]" },
    { "r",
      LABEL_NONE,
      { "r/ann/mail/Junk", "r/ann/mail/Archives/2020" },
      "[ann|Archives/2020|ham][ann|Junk|spam]" },
    { "r", LABEL_NONE, { "r/ann", "r/bob" }, "[ann|INBOX|ham][bob|INBOX|ham]" },
    { "r",
      LABEL_NONE,
      { "r/ann/INBOX/cur/1:2,S", "r/ann/Spam/new/1.h", "r/ann/Spam/tmp/" },
      "[ann|INBOX|ham][ann|Spam|spam]" },
    { "r",
      LABEL_NONE,
      { "r/ann/.Junk/cur/1.h", "r/bob/.Archive/new/1.h" },
      "[ann|Junk|spam][bob|Archive|ham]" },
    { "r", LABEL_NONE, { "r/ham/a.eml", "r/spam/b.eml" }, "[|ham|ham][|spam|spam]" },
    { "r",
      LABEL_NONE,
      { "r/cur/1:2,S", "r/dovecot.index", "r/tmp/2.h" },
      "[|INBOX|ham](dovecot.index: an index or settings file)(tmp: deliveries under way)" },
    { "r/.Trash", LABEL_NONE, { "r/.Trash/cur/1:2,S" }, "[|Trash|in Trash]" },
    { "r/.Junk/cur", LABEL_SPAM, { "r/.Junk/cur/1:2,S" }, "[||spam]" },
    { "r",
      LABEL_NONE,
      { "r/a.eml" },
      "(a.eml: in no mailbox; give its folder to --spam or --ham)" },
    { "Junk", LABEL_NONE, { "Junk" }, "[|Junk|spam]" },
    { "r",
      LABEL_HAM,
      { "r/cur/1:2,", "r/.Junk/cur/2:2," },
      "(.Junk: a Maildir's subfolder; name it on its own)[||ham]" },
    { "r",
      LABEL_HAM,
      { "r/2020/a.eml", "r/box", "r/spam/b.eml" },
      "[||ham][||ham](spam: its name speaks against this label)" },
    { "r",
      LABEL_HAM,
      { "r/Inbox", "r/Junk" },
      "[||ham](Junk: its name speaks against this label)" },
};

START_TEST(trees_give_users_folders_and_labels)
{
    for (const char *const *name = trees[_i].files; *name != NULL; name++) {
        const char *last = strrchr(*name, '/') != NULL ? strrchr(*name, '/') : *name;
        put(*name, strpbrk(last, ".:") != NULL ? MESSAGE : MBOX);
    }
    struct buf log = { 0 };
    struct survey survey = start(&log);
    struct error err;
    const char *root = at(trees[_i].root);
    ck_assert(trees[_i].label == LABEL_NONE
                  ? survey_root(&survey, root, &err)
                  : survey_labelled(&survey, root, trees[_i].label, &err));
    ck_assert_str_eq(buf_text(&log), trees[_i].want);
    finish(&survey);
}
END_TEST

#define GMAIL(labels) FROM "X-GM-THRID: 1\nX-Gmail-Labels: " labels "\nReceived: by x\n\nb\n\n"
#define EMLX(flags)                                                                                \
    "14        \n" MESSAGE "<?xml version=\"1.0\"?>\n<plist><dict>\n\t<key>flags</key>\n"          \
    "\t<integer>" flags "</integer>\n</dict></plist>\n"

/* Files are pairs of name and content. */
static const struct {
    const char *root;
    enum label label;
    const char *files[11];
    const char *want;
} exports[] = {
    { "All mail.mbox",
      LABEL_NONE,
      { "All mail.mbox", GMAIL("Inbox,Opened") GMAIL("Inbox,Unread") GMAIL("Unread,Spam")
                             GMAIL("Spam,Trash") GMAIL("Archived,Category Updates")
                                 GMAIL("Inbox,Sent") GMAIL("Sent,Spam") GMAIL("\"Eggs,Spam\"") },
      "[|Inbox|ham][|Inbox|unread][|Spam|spam][|Trash|in Trash][|Archived|ham]"
      "[|Sent|sent by no known user][|Spam|spam][|other Gmail labels|unknown folder]" },
    { "Alle.mbox",
      LABEL_NONE,
      { "Alle.mbox", GMAIL("=?UTF-8?Q?Posteingang,Ge=C3=B6ffnet?=") GMAIL("Posteingang,Ungelesen")
                         GMAIL("=?UTF-8?Q?Entw=C3=BC?=\n =?UTF-8?Q?rfe?=") },
      "[|Posteingang|ham][|Posteingang|unread][|Entwürfe|draft]" },
    { "r",
      LABEL_HAM,
      { "r/all", GMAIL("Inbox") GMAIL("Spam") GMAIL("Trash") GMAIL("Sent") GMAIL("Work") },
      "[||ham][||marked as junk][||labelled otherwise][||labelled otherwise][||ham]" },
    { "r", LABEL_SPAM, { "r/a.eml", "X-Gmail-Labels: Inbox\n\nb\n" }, "[||labelled otherwise]" },
    { "r",
      LABEL_NONE,
      { "r/Archive", GMAIL("Spam"), "r/Junk", GMAIL("Inbox") },
      "[|Archive|marked as junk][|Junk|spam]" },
    { "r",
      LABEL_SPAM,
      { "r/box", FROM "X-Mozilla-Status: 0009\n" FROM "X-Mozilla-Keys: nonjunk\n" },
      "[||deleted][||spam]" },
    { "r",
      LABEL_NONE,
      { "r/Inbox.sbd/Old.sbd/Junk", (MBOX), "r/Inbox/cur/1.eml", "X-Mozilla-Status: 0001\n\nb\n",
        "r/Inbox/cur/2:2,", "X-Status: A\n\nb\n" },
      "[|Inbox|ham][|Inbox|unread][|Inbox/Old/Junk|spam]" },
    { "r",
      LABEL_NONE,
      { "r/dovecot-keywords", "0 $Label1\r\n2 Junk\r\n99 Junk\r\n", "r/cur/1:2,Sa", MESSAGE,
        "r/cur/2:2,Sc", MESSAGE, "r/.Archive/cur/3:2,Sc", MESSAGE },
      "[|Archive|ham][|INBOX|ham][|INBOX|marked as junk]"
      "(dovecot-keywords: an index or settings file)" },
    { "r",
      LABEL_NONE,
      { "r/INBOX.mbox/0F/Data/Messages/1.emlx", EMLX("8590195713"),
        "r/INBOX.mbox/0F/Data/Messages/2.partial.emlx", EMLX("16777217"),
        "r/INBOX.mbox/0F/Data/Attachments/2/a.eml", MESSAGE,
        "r/INBOX.mbox/Junk.mbox/0F/Data/1/Messages/3.emlx", EMLX("0"),
        "r/INBOX.mbox/0F/Data/Messages/4.emlx", "99\n" MESSAGE },
      "(Attachments: Apple Mail's attachments)[|INBOX|ham][|INBOX|marked as junk]"
      "(4.emlx: an .emlx whose message is not as long as it says)[|INBOX/Junk|spam]" },
    { "Junk.mbox", LABEL_NONE, { "Junk.mbox/mbox", MBOX }, "[|Junk|spam]" },
    { "r", LABEL_NONE, { "r/Work.mbox/mbox", MBOX }, "[|Work|unknown folder]" },
    { "r",
      LABEL_HAM,
      { "r/Junk.mbox/mbox", MBOX },
      "(Junk.mbox: its name speaks against this label)" },
    { "r",
      LABEL_NONE,
      { "r/ann/.Sent/cur/1500000000.a:2,S", MESSAGE, "r/ann/.Sent/cur/1700000000.a:2,S", MESSAGE },
      "[ann|Sent|sent long ago][ann|Sent|sent]" },
};

START_TEST(exports_keep_what_their_programs_knew)
{
    for (const char *const *file = exports[_i].files; *file != NULL; file += 2)
        put(file[0], file[1]);
    struct buf log = { 0 };
    struct survey survey = start(&log);
    survey.sent_since = 1600000000;
    struct error err;
    const char *root = at(exports[_i].root);
    ck_assert(exports[_i].label == LABEL_NONE
                  ? survey_root(&survey, root, &err)
                  : survey_labelled(&survey, root, exports[_i].label, &err));
    ck_assert_str_eq(buf_text(&log), exports[_i].want);
    finish(&survey);
}
END_TEST

START_TEST(a_mailbox_cannot_lead_to_other_files_or_users)
{
    put("secret.eml", MESSAGE);
    put("r/ann/Junk/fetched", "user: bob\nmailbox: Archive\nsize.physical: 4\ntext:\nA: 1");
    ck_assert_int_eq(symlink("../../../secret.eml", at("r/ann/Junk/link")), 0);
    ck_assert_int_eq(mkfifo(at("r/ann/Junk/pipe"), 0600), 0);
    struct buf log = { 0 };
    struct survey survey = start(&log);
    struct error err;
    ck_assert(survey_root(&survey, at("r"), &err));
    ck_assert_str_eq(buf_text(&log),
                     "[ann|Junk|spam](link: a symbolic link)(pipe: not a regular file)");
    finish(&survey);
}
END_TEST

START_TEST(several_users_cannot_be_one)
{
    put("r/ann/cur/1:2,S", MESSAGE);
    put("r/bob/cur/1:2,S", MESSAGE);
    struct buf log = { 0 };
    struct survey survey = start(&log);
    survey.user = "ann";
    struct error err;
    ck_assert(!survey_root(&survey, at("r"), &err));
    ck_assert_ptr_nonnull(strstr(err.text, "several users"));
    finish(&survey);
}
END_TEST

START_TEST(mail_that_changes_after_the_survey_is_not_read)
{
    put("r/box", FROM "A: 1\n\n>From here\n\n" FROM "A: 2\n\nb\n");
    put("r/gone.eml", MESSAGE);
    put("r/swapped.eml", MESSAGE);
    put("other.eml", MESSAGE);
    struct buf log = { 0 }, message = { 0 };
    struct survey survey = start(&log);
    struct error err;
    ck_assert(survey_labelled(&survey, at("r"), LABEL_HAM, &err) &&
              plan_order(survey.plan, true, &err));
    put("r/box", FROM "A: 1\n\n>From here\n\n" FROM "A: 3\n\nb\n");
    unlink(at("r/gone.eml"));
    unlink(at("r/swapped.eml"));
    ck_assert_int_eq(symlink("../other.eml", at("r/swapped.eml")), 0);

    struct plan_item item;
    ck_assert(plan_get(survey.plan, 0, &item, &err) && plan_read(survey.plan, &message, &err));
    ck_assert_str_eq(buf_text(&message), "A: 1\n\nFrom here\n");
    for (size_t place = 1; place < 4; place++) {
        ck_assert(plan_get(survey.plan, place, &item, &err));
        ck_assert(!plan_read(survey.plan, &message, &err));
        ck_assert_str_eq(err.text, "moved or changed during the import");
    }
    buf_free(&message);
    finish(&survey);
}
END_TEST

/* A letter is a message: spam in capitals, and later in the alphabet is newer. */
static const struct {
    const char *added;
    bool keep;
    const char *want;
} orders[] = {
    { "CBAcba", false, "aAbBcC" },
    { "abcdefAB", false, "abAcdeBf" },
    { "ba", false, "ab" },
    { "CBAcba", true, "CBAcba" },
    { "AAAAAAAAAAAaaaaaaaaaaa", true, "aAaAaAaAaAaAaAaAaAaAaA" },
};

START_TEST(classes_are_mixed_from_old_to_new)
{
    struct error err;
    struct plan *plan = plan_new(&err);
    for (const char *letter = orders[_i].added; *letter != '\0'; letter++) {
        struct plan_item item = { *letter < 'a' ? LABEL_SPAM : LABEL_HAM, "", "-", PLAN_COPY,
                                  .mail = { .bytes = { letter, 1 },
                                            .time = ascii_lower(*letter) } };
        ck_assert(plan_add(plan, &item, &err));
    }
    ck_assert(plan_order(plan, orders[_i].keep, &err));
    struct buf got = { 0 }, message = { 0 };
    for (size_t place = 0; place < plan_count(plan); place++) {
        struct plan_item item;
        ck_assert(plan_get(plan, place, &item, &err) && plan_read(plan, &message, &err));
        buf_add(&got, message.data, message.len);
    }
    ck_assert_str_eq(buf_text(&got), orders[_i].want);
    buf_free(&got);
    buf_free(&message);
    plan_free(plan);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, trees_give_users_folders_and_labels, trees);
    unit_add_table(tests, exports_keep_what_their_programs_knew, exports);
    unit_add_table(tests, classes_are_mixed_from_old_to_new, orders);
    tcase_add_test(tests, a_mailbox_cannot_lead_to_other_files_or_users);
    tcase_add_test(tests, several_users_cannot_be_one);
    tcase_add_test(tests, mail_that_changes_after_the_survey_is_not_read);
}
