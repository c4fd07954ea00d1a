// The evidence in an explanation: shaded text, shares, features and similar mail.
import { h, plain, quoted } from './dom.js';
import { ago, percent, plural, signed, userName } from './format.js';
import { badge, card, empty, meter } from './widgets.js';

// A word's weight, as a part of the strongest word's, from which it gets each shade.
const SHADES = [0.09, 0.17, 0.45];

function side(weight) {
  return weight > 0 ? 'spam' : 'ham';
}

function strongest(items) {
  return items.reduce((most, { weight }) => Math.max(most, Math.abs(weight)), Number.MIN_VALUE);
}

function shaded(segments, scale) {
  return segments.map(({ text, weight }) => {
    const shade = SHADES.filter(from => Math.abs(weight) / scale >= from).length;
    if (shade === 0) return plain(text);
    const title = `${signed(weight, 3)}, towards ${side(weight)}`;
    return h(`mark.${side(weight)}.shade-${shade}`, { title }, plain(text));
  });
}

function extra(title, content) {
  return h('details', h('summary', title), content);
}

function inertList(items, parts) {
  return h('ul.inert', items.map(item => {
    const [main, aside] = parts(item);
    return h('li', h('code', quoted(main)), ' ', h('span.faint', quoted(aside)));
  }));
}

export function textCard({ text, message: { attachments, links, truncated } }) {
  const scale = strongest([...text.subject, ...text.body]);
  return card('The text',
    ['Words lean to ', h('mark.spam.shade-2', 'spam'), ' or to ', h('mark.ham.shade-2', 'ham'),
      '. The deeper the shade, the more they weigh.'],
    h('div.letter',
      text.subject.length > 0 && h('p.subject', { dir: 'auto' }, shaded(text.subject, scale)),
      text.body.length > 0
        ? h('p.body', { dir: 'auto', tabindex: 0 }, shaded(text.body, scale))
        : h('p.faint', 'This message shows no text.')),
    truncated && h('p.hint', 'The message is long, and only its beginning was read.'),
    text.hidden.trim() !== '' && extra('Text hidden from the reader', h('p', quoted(text.hidden))),
    attachments.length > 0 && extra(plural(attachments.length, 'attachment'),
      inertList(attachments, ({ name, type }) => [name, type])),
    links.length > 0 && extra(plural(links.length, 'link or image', 'links and images'),
      inertList(links, link => [link.url, link.text])));
}

// Bars that grow from the middle: to the left for ham, to the right for spam.
export function sharesCard(judgement) {
  const shares = [
    { name: 'Bayes', weight: judgement.bayes },
    { name: 'Perceptron', weight: judgement.perceptron },
    { name: 'Personal', weight: judgement.personal },
    { name: 'Score', weight: judgement.score },
  ];
  const scale = Math.max(strongest(shares), 1);
  return card('The score', 'Two learners that the site shares, plus the mailbox’s own corrections.',
    h('ul.shares', shares.map(({ name, weight }) => h('li',
      h('span', name),
      meter(Math.max(-weight, 0) / scale, 'ham'),
      meter(Math.max(weight, 0) / scale, 'spam'),
      h('span.number', signed(weight))))));
}

export function featuresCard({ features }) {
  const scale = strongest([...features.spam, ...features.ham]);
  const column = label => h('div', h('h3', `Towards ${label}`),
    features[label].length === 0 ? h('p.faint', 'None')
      : h('ol.weights', features[label].map(({ name, weight }) => h('li',
        h('code', { title: plain(name) }, quoted(name)),
        meter(Math.abs(weight) / scale, label),
        h('span.number', signed(weight, 3))))));
  return card('The strongest features',
    `Of ${plural(features.count, 'feature')}: words, pairs of words, links and header fields.`,
    h('div.halves', column('spam'), column('ham')));
}

export function similarCard(me, { similar }) {
  const row = each => h('li', badge(each.label),
    h('div.about',
      h('span.subject', quoted(each.subject, '(no subject)')),
      h('p.details', h('span', `${percent(each.similarity)} alike`),
        h('span', `by ${me.admin ? userName(each.user) : 'you'}`), ago(each.time))));
  return card('Similar mail', me.admin ? 'Among all that was labelled.' : 'Among your own reports.',
    similar.length > 0 ? h('ul.similar', similar.map(row)) : empty('Nothing like it was labelled'));
}
