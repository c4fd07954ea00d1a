subdir('http')
subdir('spool')
