// The features that best tell the site's spam from its wanted mail.
import { get } from './api.js';
import { h, quoted } from './dom.js';
import { count } from './format.js';
import { remember } from './route.js';
import { badge, empty, field, heading, meter, panel, select, table } from './widgets.js';

const RANKINGS = { chi2: 'Chi-square', gain: 'Information gain', mi: 'Mutual information' };
const LIMIT = 50;

function ranked({ by, items, messages }) {
  const best = items[0].value || 1;
  const value = item => h('span.gauge', meter(item.value / best, item.leans),
    String(Number(item.value.toPrecision(4))));
  return table([
    { title: 'Feature', cell: item => h('code', quoted(item.name)), style: 'text' },
    { title: 'Leans to', cell: item => badge(item.leans) },
    { title: `Of ${count(messages.spam)} spam`, cell: item => count(item.spam), style: 'number' },
    { title: `Of ${count(messages.ham)} wanted`, cell: item => count(item.ham), style: 'number' },
    { title: RANKINGS[by], cell: value },
  ], items);
}

export function featuresView(me, { query }) {
  let by = query.by || 'chi2';
  const content = panel(async () => {
    const top = await get('top', { by, limit: LIMIT });
    if (top.items.length > 0) return ranked(top);
    return empty('Nothing is learned yet', 'Import some mail, or mark a few messages.');
  });
  const ranking = select('by', RANKINGS, by, event => {
    by = event.target.value;
    remember('features', { by });
    content.reload();
  });
  return [
    heading('Telling features',
      'What best tells spam from wanted mail, in the newest that the site’s model has learned.',
      field('Ranked by', ranking)),
    h('div.card.flush', content.element),
  ];
}
