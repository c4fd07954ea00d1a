project('chaffd', 'c',
  version: '1.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c17', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true',
                    'b_ndebug=if-release'])

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCHAFFD_VERSION="@0@"'.format(meson.project_version()),
  # Replicas must reach the same scores, with or without fused multiply-add.
  '-ffp-contract=off',
  cc.get_supported_arguments(
    '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wold-style-definition', '-Wshadow',
    '-Wwrite-strings', '-Wcast-qual', '-Wformat=2', '-Wvla', '-Wundef', '-Wpointer-arith',
    '-fstack-protector-strong', '-fstack-clash-protection', '-fno-plt'),
  language: 'c')
add_project_link_arguments(
  # musl takes the size of a thread's stack from the last, and would otherwise give it 128 KiB.
  cc.get_supported_link_arguments('-Wl,-z,relro', '-Wl,-z,now', '-Wl,-z,stack-size=8388608'),
  language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

includes = include_directories('.', 'lib')

programs = []

subdir('lib')
subdir('daemon')
subdir('tools')
subdir('conf')
if systemd_dep.found()
  subdir('systemd')
endif
subdir('docs')
subdir('tests')

# The programs stand at the top of the build folder.
foreach program : programs
  standalone = program.get('standalone', false)
  executable(program['name'], program['sources'],
    include_directories: includes,
    dependencies: (standalone ? [] : [chaff_dep]) + program['dependencies'],
    override_options: standalone ? ['b_sanitize=none'] : [],
    install: 'install_dir' in program,
    install_dir: program.get('install_dir', ''))
endforeach
