if compare_dep.found()
  unit_tests += {'name': 'compare', 'sources': files('learners.c'), 'dependencies': [compare_dep]}
endif
