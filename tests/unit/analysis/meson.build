unit_tests += {'name': 'analysis-neighbours', 'sources': files('neighbours.c')}
unit_tests += {'name': 'analysis-ranking', 'sources': files('ranking.c')}
