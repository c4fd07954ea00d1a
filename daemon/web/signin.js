// The forms for signing in: by mail password where the site takes one, and by token or link.
import { call } from './api.js';
import { h } from './dom.js';
import { addressField, field, form } from './widgets.js';

// The token in a sign-in link, or undefined.
export function tokenInLink(text) {
  return (/#token=([^\s>]+)/.exec(text) || [])[1];
}

function passwordForm(signIn) {
  async function submit({ user, password }) {
    const { token } = await call('POST', 'sign-in', { json: { user: user.trim(), password } });
    await signIn(token, { shared: true });
  }
  return form('stack', submit,
    addressField('Mail address', {
      name: 'user', required: true, autofocus: true, autocomplete: 'username', inputmode: 'email',
    }),
    field('Password', h('input', {
      name: 'password', type: 'password', required: true, autocomplete: 'current-password',
    })),
    h('button.primary', 'Sign in'),
    h('p.hint', 'The same as in your mail program.'));
}

function tokenForm(signIn, alone) {
  return form('stack', ({ secret }) => signIn(tokenInLink(secret) || secret.trim()),
    field('Token or sign-in link', h('input', {
      name: 'secret', type: 'password', required: true, autofocus: alone, autocomplete: 'off',
      pattern: '\\s*[!-~]+\\s*', title: 'A token or a link has no spaces',
    })),
    h(alone ? 'button.primary' : 'button', alone ? 'Sign in' : 'Use it'),
    h('p.hint', 'Your postmaster can make you a link. The postmaster’s own token is in ',
      h('code', 'admin.token'), ', in chaffd’s state folder.'));
}

// chaffd cannot see whether a proxy speaks TLS to the browser, so the page looks too.
export function signInView(signIn, { password }, notice) {
  return h('section.card.sign-in',
    h('img', { src: 'icon.svg', alt: '', width: 48, height: 48 }),
    h('h1', 'Sign in to chaffd'),
    h('p.lead', 'See what the spam filter made of your mail, and put it right.'),
    notice && h('p.notice', { role: 'alert' }, notice),
    password && window.isSecureContext
      ? [passwordForm(signIn),
        h('details', h('summary', 'Use a token or a link instead'), tokenForm(signIn, false))]
      : [password && h('p.hint', 'To sign in with your password, open this page by https.'),
        tokenForm(signIn, true)]);
}
