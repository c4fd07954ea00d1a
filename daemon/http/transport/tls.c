#include "daemon/http/transport/tls.h"

#include <sodium.h>

#include "base/lines.h"

#define MAX_PEM_BYTES (1 << 20)

static bool add_pem_line(void *context, struct span line, unsigned number, struct error *err)
{
    (void)number;
    struct buf *pem = context;
    buf_add(pem, line.data, line.len);
    buf_add_char(pem, '\n');
    return pem->len <= MAX_PEM_BYTES || error_set(err, ERROR_INVALID, "too large for a PEM file");
}

static bool read_pem(const char *setting, const char *path, struct buf *pem, struct error *err)
{
    return lines_read(path, add_pem_line, pem, err) ||
           error_set(err, err->kind, "%s: %s", setting, err->text);
}

bool tls_files_read(struct tls_files *files, const struct config_http *config, struct error *err)
{
    files->enabled = config->tls_certificate[0] != '\0';
    return !files->enabled ||
           (read_pem("http.tls_certificate", config->tls_certificate, &files->certificate, err) &&
            read_pem("http.tls_key", config->tls_key, &files->key, err));
}

void tls_files_free(struct tls_files *files)
{
    if (files->key.data != NULL)
        sodium_memzero(files->key.data, files->key.len);
    buf_free(&files->key);
    buf_free(&files->certificate);
}
