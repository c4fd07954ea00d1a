unit_tests += {'name': 'report-stats', 'sources': files('stats.c', 'site.c')}
unit_tests += {'name': 'report-top', 'sources': files('top.c', 'site.c')}
unit_tests += {'name': 'report-warnings', 'sources': files('warnings.c')}
foreach name : ['neighbours', 'ranking']
  unit_tests += {'name': 'report-' + name, 'sources': files(name + '.c')}
endforeach
