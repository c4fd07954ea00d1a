chaffd(8)

# NAME

chaffd - spam filter that learns from its users

# SYNOPSIS

*chaffd* [*--config* _file_] [*--state* _dir_] [*--milter* _addr_] [*--http* _addr_]
\[*--spamd* _addr_] [*--set* _section_._key_=_value_]... [*--check-config*]
\[*--make-folders*]

# DESCRIPTION

*chaffd* judges the mail that a mail server hands to it, and learns from what
users report. It runs in the foreground, needs no config file, and logs one
_key_=_value_ line for each event to standard error.

Started as root, it opens its sockets and then becomes *server.user*, or if that
is unset, the owner of the state folder.

# OPTIONS

An _addr_ is _host_:_port_, [_ipv6_]:_port_, unix:_path_ or *off*. Options
override the config file.

*--config* _file_
	Read settings from _file_; see *chaffd.conf*(5). No file is read without
	this option.

*--state* _dir_
	Keep the state in _dir_. The default is /var/lib/chaffd.

*--milter* _addr_
	Listen for Postfix or Sendmail. The default is 127.0.0.1:11342.

*--http* _addr_
	Serve the API and the web page. The default is 127.0.0.1:11343.

*--spamd* _addr_
	Listen for spamc or Exim. The default is off.

*--set* _section_._key_=_value_
	Override one setting. It may be repeated.

*--check-config*
	Check the settings, the aliases and the TLS certificate, and exit without
	touching the state.

*--make-folders*
	Make the state folder, the folder of *hook.socket* and *hook.spool*, and
	exit. A start does this too; the unit does it first, outside its sandbox.

*--help*, *--version*
	Print a summary of the options, or the version.

# SIGNALS

*SIGHUP*
	Read the config file, the alias map and the TLS certificate again. If the
	new settings are bad, the log says why and the old ones stay. It also names
	changed keys that need a restart.

*SIGTERM*, *SIGINT*
	Stop listening, give clients up to 10 seconds to finish the messages that
	they have begun, save the state and exit. A second signal ends the wait.

# SYSTEMD

*chaffd* reports readiness, reloads and stopping to *NOTIFY_SOCKET*, and answers
the watchdog from its event loop. It takes activated sockets whose
*FileDescriptorName* is *milter*, *http*, *spamd* or *hook*, each in place of the
configured address.

# FILES

In the state folder:

chaffd.db
	The database. It holds text from recent and reported mail.

admin.token
	The admin's token for the HTTP API, made at the first start.

control.sock
	The HTTP API with the admin's rights, for *chaffctl*(1). Only chaffd's user
	and root can open it.

# EXIT STATUS

0 after a clean stop, 1 if the settings are bad or it cannot start, and 2 for a
bad command line.

# SEE ALSO

*chaffd.conf*(5), *chaffctl*(1)
