/* Any file must be cut into messages that lie inside it, in order. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mailbox/emlx.h"
#include "mailbox/gmail.h"
#include "mailbox/split.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct file {
    struct span bytes;
    bool packed;
    uint64_t reached;
};

static bool check_mail(void *context, const struct stored_mail *mail, struct error *err)
{
    (void)err;
    struct file *file = context;
    if (mail->offset < file->reached)
        abort();
    file->reached = mail->offset + mail->bytes.len;
    if (!file->packed &&
        (file->reached > file->bytes.len ||
         memcmp(file->bytes.data + mail->offset, mail->bytes.data, mail->bytes.len) != 0))
        abort();
    struct buf message = { 0 };
    buf_add(&message, mail->bytes.data, mail->bytes.len);
    mbox_unquote(&message);
    buf_free(&message);
    if (message_header(mail->bytes).len > mail->bytes.len)
        abort();
    tagged_flag(mail->bytes);
    if (mail->gmail_labels != NULL) {
        static struct folder_rules rules;
        struct gmail_labels labels = gmail_labels(&rules, mail->gmail_labels);
        buf_free(&labels.folder);
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("mail", 0);
    if (pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    struct error err;
    struct window window = { .input = input_adopt(fd, &err) };
    if (window.input == NULL)
        return 0;
    struct file file = { { (const char *)data, size }, .packed = input_is_packed(window.input) };
    if (split_format(&window) == FORMAT_MBOX)
        split_mbox(&window, check_mail, &file, &err);
    else
        split_doveadm(&window, check_mail, &file, &err);
    mbox_holds_several(file.bytes);
    struct emlx emlx;
    if (emlx_read(file.bytes, &emlx) &&
        emlx.message.data + emlx.message.len > file.bytes.data + size)
        abort();
    window_close(&window);
    return 0;
}
