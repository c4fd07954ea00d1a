spool_format = files('dovecot/format.c') # the hook has it too
daemon_sources = spool_format + files(
  'options.c', 'service.c',
  'core/connection.c', 'core/counters.c', 'core/feedback_list.c', 'core/header_edits.c',
  'core/identity.c', 'core/intake.c', 'core/listeners.c', 'core/milter_users.c',
  'core/smtp_info.c', 'core/sockets.c', 'core/submission.c', 'core/workers.c',
  'dovecot/drain.c', 'dovecot/file.c', 'dovecot/folder.c', 'dovecot/peer.c', 'dovecot/spool.c',
  'http/attempts.c', 'http/bulk.c', 'http/params.c', 'http/request.c', 'http/route.c',
  'http/throttle.c',
  'http/api/downloads.c', 'http/api/lists.c', 'http/api/messages.c', 'http/api/metrics.c',
  'http/api/reports.c', 'http/api/revisions.c', 'http/api/routes.c', 'http/api/status.c',
  'http/api/alarms.c', 'http/api/sweep.c',
  'http/api/sessions.c', 'http/api/tokens.c', 'http/api/users.c',
  'http/transport/admission.c', 'http/transport/allowance.c', 'http/transport/decoder.c',
  'http/transport/dispatch.c',
  'http/transport/endpoint.c', 'http/transport/exchange.c', 'http/transport/http.c',
  'http/transport/response.c', 'http/transport/tls.c', 'http/transport/upload.c',
  'imap/imap.c',
  'milter/answer.c', 'milter/milter.c', 'milter/outgoing.c', 'milter/report.c',
  'milter/session.c', 'milter/wire.c',
  'rspamd/reply.c', 'rspamd/routes.c',
  'spamd/reply.c', 'spamd/request.c', 'spamd/rewrite.c', 'spamd/spamd.c')
daemon_deps = [
  dependency('libcurl', version: '>= 7.86'),
  dependency('libevent_core'),
  dependency('libevent_pthreads'),
  dependency('libmicrohttpd', version: '>= 0.9.74'),
]
systemd_dep = dependency('libsystemd', required: get_option('systemd'))
if systemd_dep.found()
  daemon_deps += [systemd_dep, declare_dependency(compile_args: '-DCHAFFD_SYSTEMD')]
endif

subdir('web')
daemon_sources += web_sources
daemon_sources += custom_target('openapi',
  input: 'http/api/openapi.json',
  output: 'openapi.c',
  command: [find_program('http/api/embed.sh'), '@INPUT@'],
  capture: true)

# All but main(), so that tests and fuzzers can link the parts.
daemon_dep = declare_dependency(
  link_with: static_library('daemon', daemon_sources, dependencies: [chaff_dep] + daemon_deps),
  dependencies: [chaff_dep] + daemon_deps)

programs += {'name': 'chaffd', 'sources': files('main.c'), 'dependencies': [daemon_dep],
             'install_dir': get_option('sbindir')}
