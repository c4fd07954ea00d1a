// Puts the API's errors, which are written for programmers, in a user's words.
import { capital } from './format.js';

// The API's parameters, by their names on the page.
const FIELDS = {
  batch: 'Batch', by: 'Ranked by', days: 'Period', owner: 'For', password: 'Password', q: 'Search',
  sender: 'Sender', since: 'Period', source: 'Show', threshold: 'Threshold', until: 'Period',
  user: 'Address', verdict: 'Verdict',
};

const PHRASES = [
  [/^this caller may act only for/, 'That belongs to another mailbox.'],
  [/^no scan/, 'This message is not in the history. Mail is kept there only for a while.'],
  [/^the body is empty/, 'The message is empty.'],
  [/^the token is unknown/, 'That token or link is unknown, has expired or was revoked.'],
  [/^too many wrong passwords/, 'Too many wrong passwords. Try again in two minutes.'],
  [/^the IMAP server/, 'The mail server could not check your password. Try again later, and tell '
    + 'your postmaster if it keeps happening.'],
];

function inPlainWords(text) {
  const [, phrase] = PHRASES.find(([pattern]) => pattern.test(text)) || [];
  if (phrase) return phrase;
  const [, name, problem] = /^(\w+): (.*)/.exec(text) || [];
  if (FIELDS[name] && problem === 'required') return `Fill in “${FIELDS[name]}”.`;
  if (FIELDS[name]) return `“${FIELDS[name]}” is not right: ${problem}.`;
  // An address keeps its small letter, and so does chaffd.
  return `${/^(?!chaffd)[a-z]+ /.test(text) ? capital(text) : text}.`;
}

export class ApiError extends Error {
  constructor(status, text) {
    super(inPlainWords(text));
    this.status = status;
  }
}
