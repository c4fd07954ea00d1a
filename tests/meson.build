subdir('unit')
shared_module('preload', 'e2e/harness/preload.c', name_prefix: '')
if get_option('fuzz')
  subdir('fuzz')
endif
