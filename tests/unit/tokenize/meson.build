unit_tests += {'name': 'tokenize-words', 'sources': files('words.c')}
unit_tests += {'name': 'tokenize-features', 'sources': files('features.c', 'names.c')}
