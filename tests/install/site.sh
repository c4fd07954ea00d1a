# shellcheck shell=bash
# The one-host site of tools/check-install: chaffd, Debian's stock Postfix and Dovecot, and ann.

# Takes the file, and dpkg's options. No systemd runs here, so the jobs start chaffd themselves.
install_deb() {
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
    dpkg "${@:2}" --install "$1" >>/var/log/install.log
    prefix=/usr config=/etc/chaffd/chaffd.conf
}

start_chaffd() {
    chaffd --config "$config" 2>>/var/log/chaffd.log &
    chaffd_pid=$!
    eventually chaffctl stats
}

stop_chaffd() {
    kill "$chaffd_pid"
    wait "$chaffd_pid"
}

start_mail_servers() {
    useradd --create-home ann
    echo ann:secret | chpasswd

    cp /usr/share/dovecot/dovecot.conf /etc/dovecot/
    local glue=$prefix/share/chaffd/dovecot storage=('mail_location = maildir:~/Maildir')
    if [[ $(dovecot --version) != 2.3* ]]; then
        glue+=/2.4 storage=('mail_driver = maildir' 'mail_path = ~/Maildir' 'mail_inbox_path =')
    fi
    cp /usr/share/dovecot/conf.d/* "$glue/95-chaffd.conf" /etc/dovecot/conf.d/
    sed -i '/^ssl/d' /etc/dovecot/conf.d/10-ssl.conf
    printf '%s\n' 'ssl = no' 'listen = 127.0.0.1' 'log_path = /var/log/dovecot.log' \
        "${storage[@]}" >/etc/dovecot/local.conf
    install -m 666 /dev/null /var/log/dovecot.log
    dovecot

    cp /usr/share/postfix/main.cf.debian /etc/postfix/main.cf
    cp /usr/share/postfix/master.cf.dist /etc/postfix/master.cf
    chown postfix /var/lib/postfix
    postconf maillog_file=/var/log/postfix.log inet_protocols=ipv4 myhostname=mail.example.org \
        mydestination=example.org alias_maps= smtpd_peername_lookup=no \
        mailbox_command=/usr/lib/dovecot/dovecot-lda \
        smtpd_milters=inet:127.0.0.1:11342 non_smtpd_milters=inet:127.0.0.1:11342 \
        milter_default_action=accept
    postfix start
}

send() {
    curl -sS --crlf smtp://127.0.0.1/client.example --mail-from sender@example.net \
        --mail-rcpt ann@example.org --upload-file "$1"
}
