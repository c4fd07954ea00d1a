lib_sources = []
lib_args = []
lib_deps = [
  cc.find_library('m'),
  dependency('threads'),
  dependency('icu-uc'),
  dependency('icu-i18n'),
  dependency('inih'),
  dependency('jansson'),
  dependency('libpsl'),
  dependency('libsodium'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('sqlite3'),
  dependency('zlib'),
]

foreach layer : ['base', 'config', 'mail', 'mailbox', 'tokenize', 'model', 'store', 'accounts',
                 'learn', 'policy', 'filter',
                 'report', 'eval']
  subdir(layer)
endforeach

chaff_lib = static_library('chaff', lib_sources,
  c_args: lib_args, include_directories: includes, dependencies: lib_deps)
chaff_dep = declare_dependency(
  link_with: chaff_lib, include_directories: includes, dependencies: lib_deps)
