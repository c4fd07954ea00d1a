# Absolute, for the files that name them.
paths = configuration_data()
foreach folder : ['bindir', 'sbindir', 'libexecdir', 'datadir', 'sysconfdir']
  paths.set(folder, get_option('prefix') / get_option(folder))
endforeach

shared_dir = get_option('datadir') / 'chaffd'

configure_file(input: 'dovecot/95-chaffd.conf.in', output: '95-chaffd.conf', configuration: paths,
  install_dir: shared_dir / 'dovecot')
install_data('dovecot/chaffd-deliver.sieve', 'dovecot/chaffd-report.sieve',
  install_dir: shared_dir / 'dovecot')
install_data('alerts.yml', 'chaffd.conf', install_dir: shared_dir)
meson.add_install_script('install-if-missing', files('chaffd.conf'),
  paths.get('sysconfdir') / 'chaffd/chaffd.conf')
