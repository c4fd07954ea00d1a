/* The PEM files that http.tls_certificate and http.tls_key name. Start from { 0 }. */
#ifndef DAEMON_HTTP_TRANSPORT_TLS_H
#define DAEMON_HTTP_TRANSPORT_TLS_H
#include "base/buf.h"
#include "config/config.h"

struct tls_files {
    bool enabled;
    struct buf certificate, key;
};

/* On any thread. Free the files whether or not it succeeds. */
bool tls_files_read(struct tls_files *files, const struct config_http *config, struct error *err);
void tls_files_free(struct tls_files *files);
#endif
