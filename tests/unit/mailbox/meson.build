foreach name : ['folders', 'index', 'input', 'split', 'survey']
  unit_tests += {'name': 'mailbox-' + name, 'sources': [files(name + '.c'), folder_table]}
endforeach
