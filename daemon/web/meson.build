web_files = files('index.html', 'icon.svg')

web_sources = [
  files('assets.c'),
  custom_target('web-files',
    input: web_files,
    output: 'files.c',
    command: [find_program('embed.sh'), '@INPUT@'],
    capture: true),
]
