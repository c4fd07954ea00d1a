// Signs in, and shows the view that the address names.
import { call, get, token } from './api.js';
import { h, replace } from './dom.js';
import { featuresView } from './features.js';
import { inspectView } from './inspect.js';
import { ledgerView } from './ledger.js';
import { listsView } from './lists.js';
import { mailView } from './mail.js';
import { overviewView } from './overview.js';
import { currentPlace, href } from './route.js';
import { settingsView } from './settings.js';
import { signInView, tokenInLink } from './signin.js';
import { sweepView } from './sweep.js';
import { usersView } from './users.js';
import { empty, heading, problem, spinner } from './widgets.js';

// Each role's sections; it starts at the first. The API, and not this table, guards the data.
const SECTIONS = {
  admin: [
    { name: 'overview', title: 'Overview', view: overviewView },
    { name: 'mail', title: 'Mail', view: mailView },
    { name: 'sweep', title: 'Second look', view: sweepView },
    { name: 'ledger', title: 'Ledger', view: ledgerView },
    { name: 'users', title: 'Users', view: usersView },
    { name: 'lists', title: 'Lists', view: listsView },
    { name: 'features', title: 'Features', view: featuresView },
    { name: 'inspect', title: 'Inspect', view: inspectView },
  ],
  user: [
    { name: 'mail', title: 'Mail', view: mailView },
    { name: 'ledger', title: 'Reports', view: ledgerView },
    { name: 'sweep', title: 'Second look', view: sweepView },
    { name: 'overview', title: 'Overview', view: overviewView },
    { name: 'settings', title: 'Settings', view: settingsView },
  ],
};
const LONGEST_TIMER = 2 ** 31 - 1; // milliseconds
const EXPIRED = 'Your sign-in has expired or was revoked.';

const masthead = document.querySelector('.masthead');
let me = null;
let previous = {}; // the place that is being left
let shown = 0; // counts views, so that one which took long does not replace a later one
let expiry;

function show(title, content) {
  const main = replace(document.querySelector('main'), content);
  shown++;
  masthead.hidden = me === null;
  document.title = `${title} · chaffd`;
  window.scrollTo(0, 0);
  const first = main.querySelector('[autofocus]') || main.querySelector('h1') || main;
  first.focus({ preventScroll: true });
}

function showPlace() {
  const sections = SECTIONS[me.role];
  const place = currentPlace();
  const section = place.section ? sections.find(({ name }) => name === place.section) : sections[0];

  replace(masthead.querySelector('nav'), sections.map(each =>
    h('a', { href: href(each.name), 'aria-current': each === section && 'page' }, each.title)));
  replace(masthead.querySelector('.who'), me.admin ? 'Postmaster' : me.user);
  if (section) show(section.title, section.view(me, { ...place, previous }));
  else show('Not found', [heading('Not found'), empty('There is no such page')]);
  previous = { ...place, section: section && section.name };
}

// Asking again when the token expires takes the mail off a screen that was left open.
function watchExpiry({ expires }) {
  const wait = new Date(expires) - Date.now() + 1000;
  clearTimeout(expiry);
  if (expires && wait < LONGEST_TIMER) expiry = setTimeout(() => get('me').catch(() => {}), wait);
}

async function signIn(secret, { shared = false } = {}) {
  const caller = await call('GET', 'me', { secret });
  if (!SECTIONS[caller.role]) {
    throw new Error('That token is for a mail server. Use your own, or the admin’s.');
  }
  if (secret !== token.get()) token.set(secret, shared);
  me = { ...caller, admin: caller.role === 'admin' };
  watchExpiry(caller);
  showPlace();
}

async function showSignIn(notice) {
  me = null;
  clearTimeout(expiry);
  show('Sign in', spinner());
  const turn = shown;
  const ways = await get('sign-in').catch(() => ({ password: false }));
  if (turn === shown) show('Sign in', signInView(signIn, ways, notice));
}

// Goes on with a token that was not typed just now. A daemon that is down does not lose it.
async function resume(secret) {
  me = null;
  show('Signing in', spinner('Signing in…'));
  try {
    await signIn(secret);
  } catch (error) {
    if (error.status === 0 || error.status >= 500) {
      show('Signing in', problem(error, () => resume(secret)));
    } else {
      token.forget(secret);
      showSignIn(error.status === 401 ? EXPIRED : error.message);
    }
  }
}

async function signOut() {
  const session = token.shared();
  let notice;
  token.forget(token.own());
  token.forget(session);
  me = null;
  history.replaceState(null, '', location.pathname);
  show('Signing out', spinner('Signing out…'));
  try {
    if (session) await call('POST', 'sign-out', { secret: session });
  } catch (error) {
    if (error.status !== 401) notice = 'This browser is signed out, but chaffd could not be told.';
  }
  showSignIn(notice);
}

function start() {
  const secret = tokenInLink(location.hash);
  if (secret) {
    history.replaceState(null, '', location.pathname);
    resume(secret);
  } else if (me) {
    showPlace();
  } else if (token.get()) {
    resume(token.get());
  } else {
    showSignIn();
  }
}

document.getElementById('sign-out').addEventListener('click', signOut);
window.addEventListener('token-refused', ({ detail: secret }) => {
  if (!me || secret !== token.get()) return;
  token.forget(secret);
  showSignIn(EXPIRED);
});
// Another tab has signed in or out.
window.addEventListener('storage', () => {
  if (token.own()) return;
  me = null;
  start();
});
window.addEventListener('hashchange', start);
history.scrollRestoration = 'manual';
start();
