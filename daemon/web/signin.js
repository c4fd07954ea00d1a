import { h } from './dom.js';
import { field, form } from './widgets.js';

export function signInView(signIn, notice) {
  async function submit({ secret }) {
    try {
      await signIn(secret.trim());
    } catch (error) {
      throw error.status === 401 ? new Error('That token is unknown, expired or revoked.') : error;
    }
  }
  const input = h('input', {
    name: 'secret', type: 'password', required: true, autofocus: true,
    autocomplete: 'current-password', pattern: '\\s*[!-~]+\\s*', title: 'A token has no spaces',
  });
  return h('section.card.sign-in',
    h('img', { src: 'icon.svg', alt: '', width: 48, height: 48 }),
    h('h1', 'Sign in to chaffd'),
    h('p.lead', 'See what the spam filter made of your mail, and put it right.'),
    notice && h('p.notice', { role: 'alert' }, notice),
    form('stack', submit, field('Token', input), h('button.primary', 'Sign in')),
    h('p.hint', 'No token? Ask your postmaster for a sign-in link. The postmaster’s own is in ',
      h('code', 'admin.token'), ', in chaffd’s state folder.'));
}
