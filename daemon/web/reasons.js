// One sentence on why a message got its verdict, and one on what it would get today.
import { scorePart, verdictName, whose } from './terms.js';

const WORDING = {
  spam: 'it reads like known spam',
  ham: 'it reads like other wanted mail',
};

// Of the wording and the other parts of the score, the one that does most for the verdict.
function weightiest({ verdict, parts: { bayes, perceptron, ...parts } }) {
  if (verdict === 'unsure') return 'it looks a little like spam, but not enough to be called that';
  const sign = verdict === 'spam' ? 1 : -1;
  const [[weight, cause]] = [
    [sign * (bayes + perceptron), WORDING[verdict]],
    ...Object.entries(parts).map(([name, part]) => [sign * part, scorePart(name)[verdict]]),
  ].sort(([a], [b]) => b - a);
  if (weight > 0) return cause;
  return verdict === 'spam' ? 'the threshold for spam is set low' : 'little speaks against it';
}

// History keeps that a list decided, but not which entry.
function listed({ rule }, me, list) {
  if (list) return `${list.sender} is on ${whose(me, list.owner)} ${rule} list`;
  return `its sender was on ${rule === 'allow' ? 'an allow' : 'a block'} list`;
}

// By the rule that decided.
const CAUSES = {
  threshold: weightiest,
  allow: listed,
  block: listed,
  correction: ({ verdict }) =>
    `this message, or a near-copy, was marked as ${verdictName(verdict).toLowerCase()}`,
  sender: ({ parts }) =>
    `${scorePart(parts.reply < 0 ? 'reply' : 'sender').ham}; from a stranger it would be spam`,
  unconfirmed: () => 'the spam reports against such mail are unconfirmed, or may be of a forgery',
  upstream: () => scorePart('upstream').spam,
  untrained: () => 'of too little training: until it has seen enough mail, it calls nothing spam',
  mailboxes: () => 'the verdicts for all of its recipients agreed',
  gtube: () => 'it holds GTUBE, a line of text that tests spam filters',
};

// For a rule that the page does not know, the API's own sentence follows.
function sentence(opening, me, judgement, list, fallback) {
  const cause = CAUSES[judgement.rule];
  return cause ? `${opening} because ${cause(judgement, me, list)}.` : `${opening}. ${fallback}`;
}

const OPENINGS = {
  spam: ['The filter took this for spam', 'would take it for spam'],
  unsure: ['The filter was unsure about this', 'would be unsure about it'],
  ham: ['The filter took this for wanted mail', 'would take it for wanted mail'],
};

export function arrivalReason(me, why) {
  return sentence(OPENINGS[why.then.verdict][0], me, why.then, null, why.then_reason);
}

export function presentReason(me, why) {
  const opening = `${why.then ? 'Today it' : 'The filter'} ${OPENINGS[why.now.verdict][1]}`;
  return sentence(opening, me, why.now, why.list, why.reason);
}
