foreach name : ['array', 'map', 'rwlock', 'text', 'when']
  unit_tests += {'name': 'base-' + name, 'sources': files(name + '.c')}
endforeach
