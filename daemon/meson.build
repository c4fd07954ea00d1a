daemon_sources = files(
  'connection.c', 'counters.c', 'facts.c', 'identity.c', 'intake.c', 'listeners.c', 'options.c',
  'service.c', 'sockets.c', 'submission.c', 'verdict_headers.c', 'workers.c',
  'milter/answer.c', 'milter/milter.c', 'milter/report.c', 'milter/session.c', 'milter/wire.c',
  'spamd/reply.c', 'spamd/request.c', 'spamd/rewrite.c', 'spamd/spamd.c')
daemon_deps = [
  dependency('libevent_core'),
  dependency('libevent_pthreads'),
  dependency('libsystemd'),
]

subdir('web')
subdir('http')
subdir('spool')
daemon_sources += web_sources

# All but main(), so that tests and fuzzers can link the parts.
daemon_dep = declare_dependency(
  link_with: static_library('daemon', daemon_sources, dependencies: [chaff_dep] + daemon_deps),
  dependencies: [chaff_dep] + daemon_deps)

programs += {'name': 'chaffd', 'sources': files('main.c'), 'dependencies': [daemon_dep],
             'install_dir': get_option('sbindir')}
