foreach name : ['array', 'map', 'text', 'when']
  unit_tests += {'name': 'base-' + name, 'sources': files(name + '.c')}
endforeach
