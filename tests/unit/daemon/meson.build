foreach name : ['load', 'milter', 'spamd']
  unit_tests += {'name': 'daemon-' + name, 'sources': files(name + '.c'),
                 'dependencies': [daemon_dep]}
endforeach

subdir('http')
