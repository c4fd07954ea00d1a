lib_sources += files(
  'doveadm.c',
  'emlx.c',
  'flags.c',
  'folders.c',
  'gather.c',
  'gmail.c',
  'index.c',
  'input.c',
  'mbox.c',
  'plan.c',
  'split.c',
  'survey.c',
  'window.c',
)

folder_names = files('folder_names.py', 'folder_names.txt')
folder_table = custom_target('folder_names',
  input: folder_names, output: 'folder_names.inc',
  command: [find_program('python3'), '@INPUT0@', '@OUTPUT@'])
lib_sources += folder_table
