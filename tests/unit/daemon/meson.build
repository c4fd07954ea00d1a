foreach name : ['edits', 'load', 'milter', 'spamd', 'http/decoder', 'http/routes', 'http/throttle']
  unit_tests += {'name': 'daemon-' + name.replace('/', '-'), 'sources': files(name + '.c'),
                 'dependencies': [daemon_dep]}
endforeach
