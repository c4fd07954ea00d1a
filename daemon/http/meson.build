daemon_sources += files(
  'admission.c', 'bulk.c', 'decoder.c', 'downloads.c', 'endpoint.c', 'exchange.c', 'http.c',
  'lists.c', 'messages.c', 'metrics.c', 'params.c', 'peer.c', 'raw_headers.c',
  'reports.c', 'request.c', 'response.c', 'revisions.c', 'routes.c', 'rspamd.c', 'service.c',
  'throttle.c', 'tokens.c', 'tuning.c', 'upload.c', 'users.c')
daemon_deps += dependency('libmicrohttpd', version: '>= 0.9.74')

daemon_sources += custom_target('openapi',
  input: 'openapi.json',
  output: 'openapi.c',
  command: [find_program('embed.sh'), '@INPUT@'],
  capture: true)
