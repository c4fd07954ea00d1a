// The parts that views are made of.
import { h, replace } from './dom.js';
import { verdictName } from './terms.js';

const TOAST_MILLISECONDS = 6000;
const PERIODS = {
  '': 'Any time', '1h': 'Last hour', '1d': 'Last 24 hours', '7d': 'Last week', '30d': 'Last month',
};

export function heading(title, lead, ...actions) {
  return h('header.heading',
    h('div', h('h1', { tabindex: -1 }, title), lead && h('p.lead', lead)),
    actions.length > 0 && h('div.actions', actions));
}

export function card(title, lead, ...content) {
  return h('section.card', h('h2', title), lead && h('p.lead', lead), content);
}

export function badge(verdict) {
  return h(`span.badge.${verdict}`, verdictName(verdict));
}

export function empty(title, hint) {
  return h('div.state.empty', h('strong', title), hint && h('p', hint));
}

export function problem(error, retry) {
  return h('div.state.problem', { role: 'alert' },
    h('strong', 'That did not work'),
    h('p', error.message),
    retry && h('button', { type: 'button', onclick: retry }, 'Try again'));
}

export function spinner(text = 'Loading…') {
  return h('div.state.loading', { role: 'status' }, h('span.spinner'), text);
}

export function toast(text, kind = 'done') {
  const note = h(`p.toast.${kind}`, text);
  replace(document.querySelector('.toasts'), note);
  setTimeout(() => note.remove(), TOAST_MILLISECONDS);
}

// Runs what a control does, once at a time. Disabling the control instead would drop the focus.
export async function attempt(control, action, report = error => toast(error.message, 'failed')) {
  if (control.hasAttribute('aria-busy')) return;
  control.setAttribute('aria-busy', 'true');
  try {
    await action();
  } catch (error) {
    report(error);
  } finally {
    control.removeAttribute('aria-busy');
  }
}

export function button(text, action, style) {
  const control = h('button', { type: 'button', class: style }, text);
  control.addEventListener('click', () => attempt(control, action));
  return control;
}

export function field(label, control) {
  return h('label.field', h('span', label), control);
}

export function addressField(label, attributes) {
  return field(label, h('input', { autocapitalize: 'off', spellcheck: 'false', ...attributes }));
}

export function checkbox(label, attributes) {
  return h('label.check', h('input', { type: 'checkbox', ...attributes }), h('span', label));
}

// `options` maps each value to its text. A value that came in the address may be none of them.
export function select(name, options, chosen, onchange) {
  const all = chosen && !options[chosen] ? { ...options, [chosen]: chosen } : options;
  return h('select', { name, onchange }, Object.entries(all).map(([value, text]) =>
    h('option', { value, selected: value === chosen }, text)));
}

// `submit` gets the values by name. A refusal is shown in the form, and what was typed stays.
export function form(style, submit, ...content) {
  const refusal = h('p.refusal', { role: 'alert' });
  const element = h(`form.${style}`, content, refusal);
  element.addEventListener('submit', event => {
    event.preventDefault();
    replace(refusal);
    attempt(element, () => submit(Object.fromEntries(new FormData(element))),
      error => replace(refusal, error.message));
  });
  return element;
}

export function submitOnChange(event) {
  event.target.form.requestSubmit();
}

export function periodName(since = '') {
  return PERIODS[since] || `Since ${since}`;
}

export function periodField(since = '', onchange = submitOnChange) {
  const options = { ...PERIODS, [since]: periodName(since) };
  return field('Period', select('since', options, since, onchange));
}

// Shows what `build` makes, and meanwhile that it is loading. Of several loads the last one wins.
// Where `build` makes the page's heading, `title` stands in for it after a failure.
export function panel(build, title) {
  const element = h('div.panel', { tabindex: -1 }, spinner());
  let latest = 0;
  async function reload() {
    const turn = ++latest;
    element.setAttribute('aria-busy', 'true');
    const content = await build().catch(error => [title && heading(title), problem(error, reload)]);
    if (turn !== latest) return;
    const hadFocus = element.contains(document.activeElement);
    replace(element, content).removeAttribute('aria-busy');
    if (hadFocus) element.focus({ preventScroll: true });
  }
  reload();
  return { element, reload };
}

// A list of the API's, a page at a time. `frame` wraps `body`, to which each item's `row` is added.
export function pagedPanel({ page, row, body, frame = rows => rows, nothing }) {
  return panel(async () => {
    const rows = h(body);
    const more = h('div.more');
    function add({ items, next }) {
      rows.append(...items.map(row));
      replace(more, next !== null && button('Show more', async () => {
        const last = rows.lastElementChild;
        add(await page(next));
        const first = last.nextElementSibling && last.nextElementSibling.querySelector('a, button');
        if (first) first.focus();
      }));
    }
    add(await page());
    return rows.childElementCount > 0 ? [frame(rows), more] : nothing();
  });
}

// A column is { title, cell, style }. On a phone each row becomes a block, with the titles in it.
export function tableRow(columns, item) {
  return h('tr', columns.map(({ title, cell, style }) =>
    h('td', { class: style, 'data-title': title }, h('div', cell(item)))));
}

export function tableFrame(columns, body) {
  const titles = columns.map(({ title, style }) =>
    h('th', { scope: 'col', class: style }, h('span', title)));
  return h('table', h('thead', h('tr', titles)), body);
}

export function table(columns, items) {
  return tableFrame(columns, h('tbody', items.map(item => tableRow(columns, item))));
}

export function pagedTable(columns, page, nothing) {
  return pagedPanel({
    page,
    nothing,
    body: 'tbody',
    row: item => tableRow(columns, item),
    frame: body => tableFrame(columns, body),
  });
}

// Pairs of a name and a value. Those without a value are left out.
export function facts(pairs) {
  return h('dl.facts', pairs.filter(([, value]) => value)
    .map(([name, value]) => [h('dt', name), h('dd', value)]));
}

// A bar that fills `share` of its track.
export function meter(share, style) {
  const bar = h('span');
  bar.style.width = `${Math.min(share, 1) * 100}%`;
  return h(`span.meter.${style}`, { 'aria-hidden': 'true' }, bar);
}

// `build` gets a function that closes the dialog, and gives its content.
export function dialog(title, build) {
  const element = h('dialog', { 'aria-label': title, onclose: () => element.remove() });
  replace(element, h('h2', title), build(() => element.close()));
  document.querySelector('main').append(element);
  element.showModal();
  return element;
}

// Resolves to whether the reader chose `verb`.
export function ask(title, paragraphs, verb) {
  return new Promise(resolve => {
    const element = dialog(title, close => form('stack',
      () => {
        resolve(true);
        close();
      },
      paragraphs.map(text => h('p', text)),
      h('div.actions', button('Cancel', close), h('button.danger', verb))));
    element.addEventListener('close', () => resolve(false));
  });
}
