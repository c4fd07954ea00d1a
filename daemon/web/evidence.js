// The evidence in an explanation: shaded text, parts of the score, features and similar mail.
import { h, plain, quoted } from './dom.js';
import { ago, exactPercent, percent, plural, signed, userName } from './format.js';
import { scorePart, verdictName } from './terms.js';
import { badge, button, card, empty, meter, table } from './widgets.js';

// A word's weight, as a part of the strongest word's, from which it gets each shade.
const SHADES = [0.09, 0.17, 0.45];
// A browser takes seconds to lay out tens of thousands of shaded words.
const SEGMENTS_AT_ONCE = 3000;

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
    const title = `${signed(weight, 3)}, towards ${verdictName(side(weight)).toLowerCase()}`;
    return h(`mark.${side(weight)}.shade-${shade}`, { title }, plain(text));
  });
}

function body(segments, scale) {
  const element = h('div.body', { tabindex: 0, role: 'group', 'aria-label': 'The text' });
  let shown = 0;
  function showMore() {
    const next = segments.slice(shown, shown += SEGMENTS_AT_ONCE);
    more.before(h('p', { dir: 'auto' }, shaded(next, scale)));
    more.hidden = shown >= segments.length;
    element.focus({ preventScroll: true });
  }
  const more = element.appendChild(button('Show more of the text', showMore, 'small'));
  showMore();
  return element;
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
    ['Words lean to ', h('mark.spam.shade-2', 'spam'), ' or to ', h('mark.ham.shade-2', 'not spam'),
      '. The deeper the shade, the more they weigh.'],
    h('div.letter',
      text.subject.length > 0 && h('p.subject', { dir: 'auto' }, shaded(text.subject, scale)),
      text.body.length > 0
        ? body(text.body, scale)
        : h('p.faint', 'This message shows no text.')),
    truncated && h('p.hint', 'The message is long, and only its beginning was read.'),
    text.hidden.trim() !== '' && extra('Text hidden from the reader', h('p', quoted(text.hidden))),
    text.attached !== '' && extra('Text of attachments', h('p', quoted(text.attached))),
    attachments.length > 0 && extra(plural(attachments.length, 'attachment'),
      inertList(attachments, ({ name, type }) => [name, type])),
    links.length > 0 && extra(plural(links.length, 'link or image', 'links and images'),
      inertList(links, link => [link.url, link.text])));
}

// A bar that grows from the middle: to the left away from spam, and to the right towards it.
function leaning(weight, scale) {
  return h('span.leaning',
    meter(Math.max(-weight, 0) / scale, 'ham'), meter(Math.max(weight, 0) / scale, 'spam'));
}

// The two learners always, and each other part where it has added something.
export function scoreCard({ then, now }) {
  const moments = [['On arrival', then], ['Now', now]].filter(([, judgement]) => judgement);
  const latest = now || then;
  const row = (name, of) => ({ ...scorePart(name), of, weight: of(latest) });
  const rows = [
    ...Object.keys(latest.parts).map(name => row(name, ({ parts }) => parts[name]))
      .filter(({ of }, at) => at < 2 || moments.some(([, judgement]) => of(judgement) !== 0)),
    row('score', ({ score }) => score),
  ];
  const scale = Math.max(strongest(rows), 1);
  const chances = moments
    .map(([name, { probability }]) => `${percent(probability)} ${name.toLowerCase()}`);
  return card('The score',
    ['Above zero leans to spam. The chance of spam is ', chances.join(' and '),
      `; mail is called spam from ${exactPercent(latest.threshold)}%.`],
    h('div.figures.parts', table([
      {
        title: 'Part',
        cell: ({ title, about }) => [h('b', title), about && h('p.hint', about)],
        style: 'text',
      },
      { title: 'Leaning', cell: ({ weight }) => leaning(weight, scale), style: 'bar' },
      ...moments.map(([title, judgement]) =>
        ({ title, cell: ({ of }) => signed(of(judgement)), style: 'number' })),
    ], rows)));
}

export function featuresCard({ features }) {
  const scale = strongest([...features.spam, ...features.ham]);
  const column = label => h('div', h('h3', `Towards ${verdictName(label).toLowerCase()}`),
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
  return card('Similar mail', `Among ${me.admin ? 'all' : 'your'} marked and imported mail.`,
    similar.length > 0 ? h('ul.similar', similar.map(row)) : empty('Nothing like it was marked'));
}
