extract_deps = []
extract_found = true
foreach name : ['libarchive', 'libical', 'libseccomp', 'libxml-2.0', 'libytnef', 'poppler-glib']
  library = dependency(name, required: get_option('attachments'), include_type: 'system')
  extract_deps += library
  extract_found = extract_found and library.found()
endforeach

# All but main() and the sandbox, for the fuzzer too.
extract_sources = files('archive.c', 'calendar.c', 'extract.c', 'output.c', 'pdf.c', 'rtf.c',
  'tnef.c', 'xml.c')

# It starts once for each document, so it leaves out the rest of lib/ and the libraries of that.
# A sanitizer could not run in its sandbox.
if extract_found and not get_option('fuzz')
  programs += {
    'name': 'chaffd-extract',
    'sources': extract_sources + files('main.c', 'sandbox.c', '../../lib/base/buf.c',
      '../../lib/base/span.c', '../../lib/mail/attachments/format.c'),
    'dependencies': extract_deps,
    'standalone': true,
    'install_dir': helper_folder,
  }
endif
