// Bar charts in SVG. They are drawn at the size that they are shown, so that labels stay legible.
import { h, replace, svg } from './dom.js';
import { capital, count, dayName, exactPercent } from './format.js';
import { table } from './widgets.js';

const HEIGHT = 200;
const MARGIN = { top: 22, right: 18, bottom: 24, left: 44 };
const BASELINE = HEIGHT - MARGIN.bottom;
const DAY_LABEL_WIDTH = 64;
const MOST_TICKS = 5;

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

function scale(ticks, position) {
  const top = position(ticks[ticks.length - 1]);
  return { ticks, y: value => BASELINE - (BASELINE - MARGIN.top) * position(value) / top };
}

function linearScale(most) {
  const rough = Math.max(most / MOST_TICKS, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const length = Math.max(Math.ceil(most / step), 1) + 1;
  return scale(Array.from({ length }, (_, index) => index * step), value => value);
}

function logScale(most) {
  const length = Math.ceil(Math.log10(Math.max(most, 10))) + 1;
  const ticks = [0, ...Array.from({ length }, (_, index) => 10 ** index)];
  return scale(ticks, value => (value > 0 ? Math.log10(value) + 0.5 : 0));
}

function label(x, y, anchor, text) {
  return svg('text', { x, y, 'text-anchor': anchor }, text);
}

function box(style, left, right, top, bottom) {
  return svg('rect', { class: style, x: left, y: top, width: right - left, height: bottom - top });
}

function grid({ ticks, y }, x) {
  return ticks.map(tick => [
    svg('line', { class: 'grid', x1: x(0), x2: x(1), y1: y(tick), y2: y(tick) }),
    label(MARGIN.left - 8, y(tick) + 4, 'end', compact.format(tick)),
  ]);
}

// `parts` are stacked from the baseline up. Pointing anywhere in the column gives its numbers.
function column(from, to, y, parts, title) {
  const gap = Math.min((to - from) * 0.12, 10);
  let below = 0;
  const bars = parts.filter(({ value }) => value > 0).map(({ value, style }) => {
    const bottom = y(below);
    below += value;
    return box(style, from + gap, to - gap, y(below), bottom);
  });
  return svg('g', { class: 'column' }, svg('title', {}, title),
    box('target', from, to, MARGIN.top, BASELINE), bars);
}

// `draw` gets a function from a share of the plot's width to x.
function chart(description, legend, draw, numbers) {
  const picture = svg('svg', { height: HEIGHT, role: 'img', 'aria-label': description });
  const plot = h('div.plot', picture);
  const observer = new ResizeObserver(() => {
    const width = plot.clientWidth;
    const x = share => MARGIN.left + share * (width - MARGIN.left - MARGIN.right);
    if (!plot.isConnected) observer.disconnect();
    else if (width > MARGIN.left + MARGIN.right) replace(picture, draw(x));
  });
  observer.observe(plot);
  return h('figure.chart', plot,
    h('figcaption', legend.map(({ style, title }) => h(`span.key.${style}`, title))),
    h('details', h('summary', 'Show the numbers'),
      h('div.scroll.figures', { tabindex: 0, role: 'group', 'aria-label': description }, numbers)));
}

// A series is { key, title, style }, where `key` names a member of each day.
export function dayChart(description, days, series) {
  const most = Math.max(...days.map(day => series.reduce((sum, { key }) => sum + day[key], 0)));
  const axis = linearScale(most);
  const numbers = day => series.map(({ key, title }) => `${title}: ${count(day[key])}`);
  function draw(x) {
    const every = Math.ceil(DAY_LABEL_WIDTH / (x(1 / days.length) - x(0)));
    return [grid(axis, x), days.map((day, index) => [
      column(x(index / days.length), x((index + 1) / days.length), axis.y,
        series.map(({ key, style }) => ({ value: day[key], style })),
        [dayName(day.day), ...numbers(day)].join('\n')),
      (days.length - 1 - index) % every === 0
        && label(x((index + 0.5) / days.length), HEIGHT - 6, 'middle', dayName(day.day)),
    ])];
  }
  return chart(description, series, draw, table([
    { title: 'Day', cell: day => dayName(day.day) },
    ...series.map(({ key, title }) => ({ title, cell: day => count(day[key]), style: 'number' })),
  ], [...days].reverse()));
}

function verdictAt(probability, thresholds) {
  if (probability >= thresholds.spam) return 'spam';
  return probability >= thresholds.unsure ? 'unsure' : 'ham';
}

function inForce(thresholds) {
  return Object.entries(thresholds).filter(([, at]) => at !== null)
    .map(([name, at]) => ({ name, at, title: `${capital(name)} from ${exactPercent(at)}%` }));
}

// Only two lines get a label, since the others crowd at the edge. The legend has them all.
function thresholdLines(thresholds, x) {
  const lines = inForce(thresholds).map(({ at, title }) =>
    svg('line', { class: 'threshold', x1: x(at), x2: x(at), y1: MARGIN.top - 4, y2: BASELINE },
      svg('title', {}, title)));
  const roomy = x(thresholds.spam) - x(thresholds.unsure) > DAY_LABEL_WIDTH;
  return [
    lines,
    roomy && label(x(thresholds.unsure), MARGIN.top - 9, 'middle', 'unsure'),
    label(x(thresholds.spam), MARGIN.top - 9, 'middle', 'spam'),
  ];
}

export function distributionChart(counts, thresholds) {
  const axis = logScale(Math.max(...counts));
  const buckets = counts.map((value, index) => {
    const [from, to] = [index / counts.length, (index + 1) / counts.length];
    const range = `${exactPercent(from)}–${exactPercent(to)}%`;
    return { from, to, range, value, style: verdictAt((from + to) / 2, thresholds) };
  });
  const draw = x => [
    grid(axis, x),
    buckets.map(bucket => column(x(bucket.from), x(bucket.to), axis.y, [bucket],
      `${bucket.range}: ${count(bucket.value)}`)),
    [0, 0.25, 0.5, 0.75, 1].map(at => label(x(at), HEIGHT - 6, 'middle', `${at * 100}%`)),
    thresholdLines(thresholds, x),
  ];
  const legend = inForce(thresholds)
    .map(({ name, title }) => ({ style: name === 'unsure' ? name : 'spam', title }));
  return chart('Messages by probability of spam', legend, draw, table([
    { title: 'Probability', cell: bucket => bucket.range },
    { title: 'Messages', cell: bucket => count(bucket.value), style: 'number' },
  ], buckets));
}
