chaffd.conf(5)

# NAME

chaffd.conf - settings of the chaffd spam filter

# DESCRIPTION

An INI file of [_section_] lines and _key_ = _value_ lines, read by *chaffd*(8).
Names ignore letter case. A comment starts with # or ; at the start of a line or
after a space, but not inside double quotes around a value, which are dropped.
An unknown key or a bad value is an error that names file, line and key.

A switch is *yes* or *no*. A duration is a whole number with s, m, h, d, w or y.
A size is in bytes, or has K, M, G or T for powers of 1024. The items of a list
are parted by commas or spaces. A value has at most 1023 bytes.

Each key is shown with its default. A reload applies all but those marked
"(restart)". Changes to *max\_features* and *max\_age* wait for *chaffctl retrain*,
as does all of [learning] but *keep\_withdrawn* with PostgreSQL.

# SETTINGS

## [server]

*state* = /var/lib/chaffd (restart)
	The folder for the database, admin.token and control.sock.

*milter* = 127.0.0.1:11342 (restart)
	Where Postfix or Sendmail connects: HOST:PORT, [IPV6]:PORT, unix:PATH or
	off.

*milter\_users* = 0-999 postfix (restart)
	System users who may use that port if it is on loopback, besides root
	and chaffd's own: names, uids and ranges. The default keeps out people's
	shell accounts.

*http* = 127.0.0.1:11343 (restart)
	Where the API, the web page and Rspamd's routes are served.

*spamd* = off (restart)
	Where spamc or Exim connects. The protocol has no authentication.

*user* = (restart)
	The user to become when started as root. If unset, the owner of the
	state folder.

*socket\_group* = (restart)
	The group of the unix sockets above. Unless chaffd starts as root, its
	user must belong to it.

*socket\_mode* = 0660 (restart)
	The mode of those sockets, in octal.

*workers* = 0 (restart)
	Threads that judge mail; 0 is one for each processor.

*max\_connections* = 4096 (restart)
	Open connections, for each listener. Past it, the one silent longest
	makes way.

*scan\_timeout* = 10s
	How long a milter or spamd client waits for a verdict after its
	message's last byte.

*defer\_on\_failure* = no
	Have the milter defer mail that cannot be judged, instead of accepting
	it unjudged.

## [http]

*tls\_certificate* =
	A PEM certificate chain. With it, server.http speaks HTTPS.

*tls\_key* =
	Its PEM key, which chaffd's user must be able to read.

*public\_url* =
	Where users reach the web page, for sign-in links.

*imap* =
	The IMAP server that checks the passwords with which users sign in to
	the web page, such as imap://127.0.0.1 or imaps://mail.example.org.
	Beyond loopback, it must have TLS.

*imap\_ca\_file* =
	The certificates that vouch for that server, as a PEM file, in place of
	the system's.

## [spamd]

*allow\_tell* = no
	Allow learning over TCP, by anyone who can connect. On a unix socket it
	is always allowed.

*from\_mta* = no
	The clients are the mail server, so their scans may feed learning from
	silence.

## [rspamd]

*anonymous\_scan* = no
	Let clients without a token scan on Rspamd's routes, and nothing more.

*from\_mta* = no
	Those clients are the mail server, so their scans may feed learning from
	silence.

## [hook]

*socket* = (restart)
	The path of the socket for Dovecot's hook. Anyone may connect, and acts
	only for the mailbox of their login name.

*mailstore* =
	System users who may act for any mailbox on that socket: names such as
	vmail, uids, and ranges such as 5000-5999.

*spool* = (restart)
	The folder in which the hook leaves reports while chaffd is down.

## [report]

*spam* =
	Addresses to which users who have logged in forward spam, as an
	attachment.

*ham* =
	The same for good mail.

## [policy]

*unsure* = 0.5
	The probability from which mail is called unsure.

*spam* = 0.95
	The probability from which mail is called spam, unless its mailbox has a
	threshold of its own.

*tag* = off
	The probability from which spam gets the Subject tag, or off.

*hold* = off
	The probability from which spam is held by the mail server, or off.

*reject* = off
	The probability from which spam is rejected, or off.

*subject\_tag* = [SPAM]
	The tag, of up to 60 bytes.

*header\_prefix* = X-Spam
	The start of the names of the Flag and Status headers. Change it to run
	beside another filter.

*reject\_text* = Message rejected as spam
	The SMTP reply to rejected mail, in ASCII.

*authserv\_id* =
	The name in the Authentication-Results headers of your own DKIM or DMARC
	checker. No others are believed.

*authserv\_stripped* = no
	Your MTA removes such headers from arriving mail. Until you say so, the
	milter believes no pass, since a sender may have written it.

*shadow* = no
	Judge, record and learn, but change no message.

*upstream* = no
	Another spam filter sees mail before chaffd. Its spam verdicts add to the
	score, and teach.

*scan\_authenticated* = no
	Give mail from clients that logged in the verdict headers and a place in
	the history. It is never tagged, held or rejected.

*outgoing* = warn
	What follows when a login sends a burst of spam to strangers: warn; also
	hold, or defer, its mail until the alarm is cleared; or off, which scores
	no outgoing mail.

*min\_learned* = 20
	How many messages of each class the site's model needs before it calls
	anything spam.

## [users]

*delimiters* = +
	Characters that start an address extension, as in Postfix's
	recipient\_delimiter.

*default\_domain* =
	The domain of login names that have none.

*aliases* =
	A file in Postfix's virtual format that maps addresses to mailboxes.

*daily\_reports* = 50000
	How many reports one user may make in a day. More are refused.

*max\_size* = 500M
	The most space that one user's reports, lists and settings take. More are
	refused, so that nobody can fill the disk. Mail that was imported for them
	does not count.

## [learning]

*trust\_everyone* = no
	Give every user's reports full weight in the site's model. For small
	sites.

*starter* = yes
	Know receipts, account notices and other ordinary wanted mail from
	built-in examples.

*traps* =
	Addresses and @domains that get only spam. Their mail teaches the site's
	model.

*daily\_cap* = 500
	How many of one user's reports teach the site's model in a day. All of
	them teach their own.

*max\_features* = 1500000
	The most features that the site's model keeps.

*max\_age* = 0
	Retraining leaves out feedback older than this; 0 keeps all.

*keep\_withdrawn* = 30d
	How long the text of forgotten, undone and aged-out reports is kept, so that the step can be reversed.

## [silence]

*enabled* = yes
	Learn from verdicts that nobody corrected, and at a new site from mail
	that nobody reported.

*grace* = 3d
	How long users have to correct a verdict first.

*keep* = 60d
	How long such a label is kept, or one from a trap or an earlier filter.

*max\_entries* = 20000
	The most of those labels that are kept.

## [history]

*text* = yes
	Keep text from scanned mail. Without it there is no feedback by id and
	no learning from silence.

*keep* = 14d
	How long scans are kept.

*max\_size* = 1G
	The most space that they take. Past it, the mailboxes that take most lose
	their oldest scans first.

## [store]

*postgres* = (restart)
	A PostgreSQL connection string, for servers that share one model.

*node* = (restart)
	This server's name among those. If unset, the host name.

# FILES

/etc/chaffd/chaffd.conf
	The file that the service reads.

# SEE ALSO

*chaffd*(8), *chaffctl*(1)
