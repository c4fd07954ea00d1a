unit_tests += {'name': 'http-routes', 'sources': files('routes.c'), 'dependencies': [daemon_dep]}
unit_tests += {'name': 'http-streams', 'sources': files('streams.c'), 'dependencies': [daemon_dep]}
unit_tests += {
  'name': 'http-throttle', 'sources': files('throttle.c'), 'dependencies': [daemon_dep],
}
