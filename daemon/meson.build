daemon_sources = files('counters.c', 'verdict_headers.c')
daemon_deps = [
  dependency('libevent_core'),
  dependency('libevent_pthreads'),
  dependency('libsystemd'),
]

subdir('web')
subdir('http')
subdir('spool')

# All but main(), so that tests and fuzzers can link the parts.
daemon_dep = declare_dependency(
  link_with: static_library('daemon', daemon_sources, dependencies: [chaff_dep] + daemon_deps),
  dependencies: [chaff_dep] + daemon_deps)
