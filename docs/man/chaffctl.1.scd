chaffctl(1)

# NAME

chaffctl - set up, train, question and repair chaffd

# SYNOPSIS

*chaffctl* [*--state* _DIR_ | *--url* _URL_ *--token-file* _FILE_] [*--json*] _COMMAND_

# DESCRIPTION

*chaffctl* speaks to *chaffd*(8) over the socket in its state folder, with the
admin's rights, or over HTTP with those of a token. Only *restore* and *migrate*
touch the state themselves. Options may stand before or after the command.

A _WHEN_ is a day (2026-12-24), a time (2026-12-24T18:30, with Z or +01:00 if it
is not local), or an age. An age or _DURATION_ is written 90s, 15m, 12h, 3d, 2w
or 1y.

# OPTIONS

*--state* _DIR_
	The daemon's folder (default: $CHAFFD\_STATE or /var/lib/chaffd).

*--url* _URL_
	Reach a daemon over HTTP instead.

*--token-file* _FILE_
	The token for --url.

*--json*
	Print JSON.

*--help*
	Explain a command.

*--version*
	Print the version.

# COMMANDS

## setup

Print the changes that join chaffd to this host's Postfix and Dovecot.

It reads postconf, doveconf and the running daemon's settings, or else its
config file. It changes nothing, and leaves out what is done already.

*--postfix-config* _DIR_
	The folder of main.cf, if it is not the usual one.

*--dovecot-config* _FILE_
	dovecot.conf, if it is not the usual one.

*--mailbox* _USER_
	A login of Dovecot's, to look up and for doctor to test.

*--config* _FILE_
	chaffd's config file (default: /etc/chaffd/chaffd.conf).

## doctor

Check each link from Postfix to Dovecot, and name the fixes.

Run it as root on the mail server. With --mailbox, it sends that user a test
spam, sees it filed and reported, and removes it. Test spam shows in the
history. The exit status is 78 if a link is broken, and 69 if chaffd is down.
Warnings leave it 0.

*--postfix-config* _DIR_
	The folder of main.cf, if it is not the usual one.

*--dovecot-config* _FILE_
	dovecot.conf, if it is not the usual one.

*--mailbox* _USER_
	A login of Dovecot's, to look up and for doctor to test.

*--skip* _CHECK_
	Leave this check out, named as in the output (may be repeated).

## import [MAIL-ROOT]

Learn from stored mail, as one batch that can be undone.

Under MAIL-ROOT it finds users and labels. Junk and Spam are spam. Archive,
answered mail and older read mail in the Inbox are ham, unless a filter tagged
them as spam. Sent mail shows whom each user writes to. The rest is left out.
A PATH is a Maildir, an mbox, a message, or a folder of those. gzip and zstd
are unpacked. Either can be - for standard input, such as from doveadm fetch
\-A 'user mailbox flags date.received size.physical text' all

It is safe to interrupt and to repeat. It ends with the accuracy on the newest
mail, and the messages whose labels look wrong.

*--user* _ADDRESS_
	All of the mail is this mailbox's.

*--spam* _PATH_
	All of this is spam (may be repeated).

*--ham* _PATH_
	All of this is ham (may be repeated).

*--index* _FILE_
	Lines of *spam PATH* and *ham PATH*.

*--spam-folder* _NAME_
	Another name for Junk (may be repeated).

*--ham-folder* _NAME_
	Another name for Archive (may be repeated).

*--inbox-age* _DURATION_
	Read mail is ham once this old (default: 7d).

*--batch* _N_
	Go on in the batch of an interrupted import.

*--dry-run*
	Show the plan, and learn nothing.

## check FILE

Judge a message.

FILE is one message, or - for standard input. The exit status is 0 whatever
the verdict. *chaffctl why* takes the id that is printed.

*--user* _ADDRESS_
	Judge for this mailbox, not for the site.

## learn spam|ham|forget FILE|ID...

Teach messages as spam or ham, or take their label back.

Each FILE is one message, and - is standard input. An ID is the scan id, queue
id or Message-ID of mail in the history. Repeating a label is harmless, and
the opposite label replaces it. With --json, each message gets a line of its
own.

*--user* _ADDRESS_
	Speak for this mailbox, not for the site.

## why ID|FILE

Explain a verdict, and offer the command that corrects it.

An ID is a scan id (the X-Chaffd-Id header), a queue id or a Message-ID. FILE
is one message, or - for standard input. Weights above 0 speak for spam.

*--user* _ADDRESS_
	Explain this mailbox's verdict.

## history

Search recent mail, newest first.

*--user* _ADDRESS_
	Mail to this recipient.

*--sender* _TEXT_
	A part of the sender.

*--search* _TEXT_
	Words of the sender, their name or the subject.

*--verdict* ham|unsure|spam
	Mail with this verdict.

*--day* _WHEN_
	The whole of that day.

*--since* _WHEN_
	From then on.

*--until* _WHEN_
	Before then.

*--queue-id* _ID_
	The MTA's queue id.

*--message-id* _ID_
	The Message-ID header.

*--limit* _N_
	Show at most this many; 0 for all (default: 50).

## stats

Show traffic, reported errors, feedback, sizes and latency.

A false positive is mail that was called spam and reported as ham. A miss is
mail that was not called spam and was reported as spam.

*--user* _ADDRESS_
	Of this mailbox, not of the site.

*--days* _N_
	How many days to show (default: 14).

## top

List the features that best tell spam from ham.

They quote everyone's mail, so this is for the admin only.

*--by* chi2|gain|mi
	Chi-square (default), information gain or mutual information.

*--limit* _N_
	How many (default: 30).

## feedback list

List who taught what, newest first.

*--user* _ADDRESS_
	This mailbox's feedback.

*--since* _WHEN_
	From then on.

*--until* _WHEN_
	Before then.

*--batch* _N_
	The feedback of this batch.

*--source* report|import|implied|silence|upstream|trap
	Feedback that came this way.

*--kind* feedback|batch|undo
	Entries of this kind.

*--limit* _N_
	Show at most this many; 0 for all (default: 50).

## undo

Take feedback back, as if it had never been given.

It takes the feedback that matches all of the options, and returns when the
new model serves. Mail flows meanwhile. An undo is a batch, so it can be
undone.

*--user* _ADDRESS_
	This mailbox's feedback.

*--since* _WHEN_
	From then on.

*--until* _WHEN_
	Before then.

*--batch* _N_
	An import, an undo, or a single entry.

*--source* _SOURCE_,...
	Only feedback that came this way, such as report.

*--dry-run*
	Show which recent verdicts would change.

## retrain

Learn everything again with the present settings.

The new model is tested on the newest labelled mail, and serves unless it is
worse. Mail flows meanwhile.

*--force*
	Use the new model even if it tests worse.

## sweep

Move delivered mail whose verdict reports have since changed.

Unread spam of the last three days goes from the Inbox to Junk, and wanted mail
from Junk to the Inbox. It takes reports of near-copies by several users, the
admin or the recipient. Those who have read the spam are named. Nothing is
deleted or learned. Moving needs doveadm, so run it as root beside Dovecot. The
unit chaffd-sweep.timer, which is off by default, runs it every five minutes.

*--dry-run*
	List it by campaign, and move nothing.

*--user* _ADDRESS_
	Only this mailbox.

*--campaign* _N_
	Only this campaign.

*--undo* _N_
	Move back what this sweep moved.

*--log*
	List what sweeps have done.

*--dovecot-config* _FILE_
	dovecot.conf, if it is not the usual one.

## user list

List everyone with feedback, settings or a token.

Trust is the weight of a user's next report in the site's model.

## user show ADDRESS

Show one user's counts and settings.

An alias shows the mailbox that it stands for.

## user set ADDRESS

Change a user's threshold, or keep their feedback from the site.

*--threshold* _P_
	The probability from which mail is spam, or "site".

*--personal-only* yes|no
	Their feedback, past and future, is only theirs.

## user rename OLD NEW

Move a user's feedback, history and settings to another address.

If NEW is a user already, the two are merged.

## user export ADDRESS

Print all that is kept about a user, as JSON.

It holds the text of their mail.

## user erase ADDRESS

Remove all that is kept about a user, for good.

It cannot be undone, so on a terminal it asks first. The copies that an upgrade
or a restore has left in the state folder are deleted too. Backups are not
touched.

*--yes*
	Do not ask.

## list show

Show the allow and block lists.

*--owner* _OWNER_
	A mailbox, or @DOMAIN for all of its mailboxes.

## list allow SENDER

Call a sender's mail ham.

SENDER is an address, or a domain with its subdomains. Without --owner, the
entry is the site's. The narrowest owner with a match decides.

Anyone can write any sender, so the entry holds only for mail that comes from
where that sender's mail has come from, or that passed DKIM, SPF or DMARC at the
server named by policy.authserv\_id.

*--owner* _OWNER_
	A mailbox, or @DOMAIN for all of its mailboxes.

*--unauthenticated*
	Also for mail that proves nothing.

## list block SENDER

Call a sender's mail spam.

SENDER is an address, or a domain with its subdomains. Without --owner, the
entry is the site's. The narrowest owner with a match decides.

*--owner* _OWNER_
	A mailbox, or @DOMAIN for all of its mailboxes.

## list remove SENDER

Take a sender off the allow or block list.

*--owner* _OWNER_
	A mailbox, or @DOMAIN for all of its mailboxes.

## alarm list

List the logins that have sent a burst of spam to strangers.

The setting policy.outgoing says whether their mail is accepted, held or
deferred.

## alarm clear LOGIN

End a login's alarm, so that it may send again.

Change its password first. Another burst raises another alarm.

## token add

Make a token for the HTTP API, and print it alone.

Only its hash is kept, so it cannot be shown again. An admin may do
everything, scan may only check mail, mailstore may check and teach for any
mailbox, and a user reaches only their own mail and settings.

*--user* _ADDRESS_
	For this mailbox.

*--role* admin|scan|mailstore|user
	With this role.

*--note* _TEXT_
	What it is for.

*--ttl* _DURATION_
	How long it lasts, as 30d (default: for good).

## token list

List the tokens in force.

## token revoke ID

End a token at once.

## link

Print a short-lived link that signs in to the web page.

The link starts with http.public\_url, if that is set.

*--user* _ADDRESS_
	As this mailbox.

*--ttl* _DURATION_
	How long it lasts, up to 30d (default: 1h).

## backup FILE

Save a verified copy of the database while mail flows.

The copy is checked and synced before it replaces FILE, and only its owner can
read it. - is standard output. The config file is not part of it.

## restore FILE

Put a backup in place, while chaffd is stopped.

The backup is verified first. A database that is already there is set aside for
history.keep. Users that it has erased stay erased, and tokens that it has
revoked stay revoked. Tokens of which it tells nothing are listed, since they
work again. - is standard input.

## migrate postgres|sqlite

Move the site to PostgreSQL or back, while chaffd is stopped.

Towards postgres, the database must be empty. Towards sqlite, stop the other
nodes too. Scores stay the same. Other users can see a command line, so leave
a password in the config file or in ~/.pgpass.

*--postgres* _CONNINFO_
	The connection string (default: store.postgres).

*--config* _FILE_
	chaffd's config file (default: /etc/chaffd/chaffd.conf).

## tokens FILE

List the features that the model reads in a message.

FILE is one message, or - for standard input. Each line is a word, a pair of
words, or KIND:VALUE for a header field, link or attachment. It needs no
daemon.

## eval INDEX

Measure accuracy on labelled mail.

INDEX has a line *spam PATH* or *ham PATH* for each message. A new filter in a
temporary folder judges each one, and then gets feedback on it. It needs no
daemon, and touches no daemon's state.

With --feedback errors, the first 200 messages are taught in full. From then
on one mailbox reports wrong verdicts, and the filter learns from its silence.

With --feedback new-site, nothing is taught first. The mail goes to 300
mailboxes, of which a third rescue their ham and junk 70% of the spam that they
get.

(1-ROCA)% is how often a ham outscores a spam. Lower is better.

*--feedback* all|errors|new-site
	Which labels are given (default: all).

*--report-rate* _R_
	The share of them that is given at all (default: 1).

*--delay* _N_
	Give feedback N messages late (default: 0).

*--noise* _P_
	The share of messages that get the wrong label (default: 0).

*--grace* _N_
	Silence teaches after N messages; 0 is never (default: 300).

*--upstream* _R_
	At a new site, an earlier filter flags this share of spam.

*--first* _N_
	Use only the first N messages.

*--warm-up* _N_
	Measure verdicts after N messages (default: 500).

*--seed* _N_
	For hash keys and every random choice (default: 1).

*--shuffle*
	Take the messages in random order.

*--hold-out* _N_
	Never learn the last N messages, and measure only them.

*--set* _SECTION.KEY=VALUE_
	A setting of chaffd.conf (may be repeated).

*--scores* _FILE_
	Write each message's true label and score.

*--svg* _FILE_
	Draw the ROC and learning curves.

## tune

Derive a spam threshold from the site's imported mail.

It goes by the score that each imported message had before it was learned, and
changes nothing. A rate of 1 in N takes about 3.7 N imported ham.

*--false-positives* _RATE_
	Ham that may be called spam (default: 1/1000).

# EXIT STATUS

|[ 64
:[ A mistake in the command line
|  65
:  Bad input
|  66
:  No such file, scan, user or token
|  69
:  chaffd is down, or cannot write
|  73, 74
:  The backup, or the output, cannot be written
|  75
:  Interrupted, the state is in use, or the new model is worse
|  77
:  Not permitted
|  78
:  doctor found a broken link

# ENVIRONMENT

*CHAFFD\_STATE*
	The state folder, without *--state*.

*NO\_COLOR*
	Turns colour off.

*TMPDIR*
	The folder for temporary files, in place of /var/tmp.

*CURL\_CA\_BUNDLE*
	The certificate authorities for an https URL.

# SEE ALSO

*chaffd*(8), *chaffd.conf*(5), /usr/share/doc/chaffd/docs/chaffctl.md
