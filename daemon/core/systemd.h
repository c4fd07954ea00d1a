/* libsystemd's sd-daemon.h. In a build without it, the calls answer as they do when no service
 * manager has started chaffd. */
#ifndef DAEMON_CORE_SYSTEMD_H
#define DAEMON_CORE_SYSTEMD_H
#ifdef CHAFFD_SYSTEMD
#include <systemd/sd-daemon.h>
#else
#define SD_LISTEN_FDS_START 3
#define sd_listen_fds_with_names(unset, names) 0
#define sd_is_socket(fd, family, type, listening) 0
#define sd_watchdog_enabled(unset, timeout) 0
#define sd_notify(unset, state) ((void)0)
#endif
#endif
