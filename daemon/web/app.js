// Signs in, and shows the view that the address names.
import { call, token } from './api.js';
import { h, replace } from './dom.js';
import { featuresView } from './features.js';
import { inspectView } from './inspect.js';
import { ledgerView } from './ledger.js';
import { listsView } from './lists.js';
import { mailView } from './mail.js';
import { overviewView } from './overview.js';
import { currentPlace, href } from './route.js';
import { settingsView } from './settings.js';
import { signInView } from './signin.js';
import { usersView } from './users.js';
import { empty, heading, problem, spinner } from './widgets.js';

// Each role's sections; it starts at the first. The API, and not this table, guards the data.
const SECTIONS = {
  admin: [
    { name: 'overview', title: 'Overview', view: overviewView },
    { name: 'mail', title: 'Mail', view: mailView },
    { name: 'ledger', title: 'Ledger', view: ledgerView },
    { name: 'users', title: 'Users', view: usersView },
    { name: 'lists', title: 'Lists', view: listsView },
    { name: 'features', title: 'Features', view: featuresView },
    { name: 'inspect', title: 'Inspect', view: inspectView },
  ],
  user: [
    { name: 'mail', title: 'Mail', view: mailView },
    { name: 'ledger', title: 'Reports', view: ledgerView },
    { name: 'overview', title: 'Overview', view: overviewView },
    { name: 'settings', title: 'Settings', view: settingsView },
  ],
};
const SIGN_IN_LINK = '#token=';
const EXPIRED = 'Your sign-in has expired or was revoked.';

const masthead = document.querySelector('.masthead');
let me = null;

function show(title, content) {
  const main = replace(document.querySelector('main'), content);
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
  if (section) show(section.title, section.view(me, place));
  else show('Not found', [heading('Not found'), empty('There is no such page')]);
}

async function signIn(secret) {
  const caller = await call('GET', 'me', { secret });
  if (!SECTIONS[caller.role]) {
    throw new Error('That token is for a mail server. Use your own, or the admin’s.');
  }
  token.set(secret);
  me = { ...caller, admin: caller.role === 'admin' };
  showPlace();
}

function signOut(notice) {
  token.clear();
  me = null;
  show('Sign in', signInView(signIn, notice));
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
      signOut(error.status === 401 ? EXPIRED : error.message);
    }
  }
}

function start() {
  if (location.hash.startsWith(SIGN_IN_LINK)) {
    const secret = location.hash.slice(SIGN_IN_LINK.length);
    history.replaceState(null, '', location.pathname);
    resume(secret);
  } else if (me) {
    showPlace();
  } else if (token.get()) {
    resume(token.get());
  } else {
    signOut();
  }
}

document.getElementById('sign-out').addEventListener('click', () => {
  history.replaceState(null, '', location.pathname);
  signOut();
});
window.addEventListener('token-refused', () => me && signOut(EXPIRED));
window.addEventListener('hashchange', start);
start();
