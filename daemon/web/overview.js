// How the filter is doing: warnings, totals and charts, for the site or for one mailbox.
import { call, get } from './api.js';
import { dayChart, distributionChart } from './charts.js';
import { h } from './dom.js';
import { ago, bytes, count, percent, plural } from './format.js';
import { href, remember } from './route.js';
import { misfiledNotice } from './sweep.js';
import {
  ask, button, card, empty, facts, field, heading, panel, select, table, toast,
} from './widgets.js';

const PERIODS = { 7: 'Last 7 days', 30: 'Last 30 days', 90: 'Last 90 days', 365: 'Last year' };
const TRAFFIC = [
  { key: 'ham', title: 'Not spam', style: 'ham' },
  { key: 'unsure', title: 'Unsure', style: 'unsure' },
  { key: 'spam', title: 'Spam', style: 'spam' },
];
const ERRORS = [
  { key: 'false_positives', title: 'Wrongly called spam', style: 'ham' },
  { key: 'misses', title: 'Missed spam', style: 'spam' },
];

async function clearAlarm(login, reload) {
  const advice = ['Change its password first. Held mail stays in the mail server’s queue.'];
  if (!await ask(`Clear the alarm for ${login}?`, advice, 'Clear')) return;
  await call('DELETE', `alarms/${encodeURIComponent(login)}`);
  toast(`Cleared the alarm for ${login}`);
  await reload();
}

// What a warning offers, by its code.
const REMEDIES = {
  contrarian: ({ user }) => h('a', { href: href('ledger', { user }) }, 'See their reports'),
  outgoing_spam: ({ user }, reload) => button('Clear the alarm', () => clearAlarm(user, reload)),
};

function warningList(warnings, reload) {
  return h('ul.warnings', warnings.map(warning => h('li.notice',
    h('b', warning.text), ' ', warning.fix,
    REMEDIES[warning.code] && [' ', REMEDIES[warning.code](warning, reload)])));
}

function tile(title, value, note) {
  return h('div.card.tile', h('h2', title), h('p.value', value), h('p.hint', note));
}

function scansIn(period) {
  return period.ham + period.unsure + period.spam;
}

// The site's totals outlive history. One mailbox's are counted from it.
export function tiles({ period, last_feedback: lastFeedback }, ofSite) {
  const scans = scansIn(period);
  return h('div.tiles',
    tile('Scanned', count(scans), ofSite ? `in ${plural(period.days, 'day')}` : 'still in history'),
    tile('Spam', scans > 0 ? percent(period.spam / scans) : '–',
      `${count(period.spam)} spam, ${count(period.unsure)} unsure`),
    tile('Wrongly called spam', count(period.false_positives), 'then marked as not spam'),
    tile('Missed spam', count(period.misses), 'let through, then marked'),
    tile('Reports', count(period.reports), ['last feedback: ', ago(lastFeedback)]));
}

function charts({ days, period, distribution, thresholds }) {
  const noMail = () => scansIn(period) === 0 && empty('No mail in this period');
  const noErrors = period.false_positives + period.misses === 0 && empty('No errors were reported');
  return [
    card('Traffic by verdict', 'Messages a day, in UTC.',
      noMail() || dayChart('Messages a day by verdict', days, TRAFFIC)),
    h('div.halves',
      card('Reported errors', 'Verdicts that people corrected, by the day of the report.',
        noErrors || dayChart('Reported errors a day', days, ERRORS)),
      card('Scores', 'Messages by probability of spam, on a logarithmic scale.',
        noMail() || distributionChart(distribution, thresholds))),
    !period.complete && h('p.hint', 'Only part of this period could be counted.'),
  ];
}

function milliseconds(seconds) {
  return `${Number((seconds * 1000).toPrecision(2))} ms`;
}

// An untrained site has a warning instead.
function progress({ stage, text, advice }) {
  return stage === 'young' && card('Training', text, h('p', advice));
}

function comparison({ both, neither, only_chaffd: ours, only_upstream: theirs }) {
  const all = both + neither + ours.scans + theirs.scans;
  if (all === 0) return null;
  const agreed = `They agreed on ${percent((both + neither) / all)} of ${plural(all, 'message')}.`;
  return card('Beside the earlier filter', `${agreed} Both called ${count(both)} spam.`, table([
    { title: 'Called spam by', cell: row => row.name, style: 'text' },
    { title: 'Messages', cell: row => count(row.scans), style: 'number' },
    { title: 'Marked as spam', cell: row => count(row.reported_spam), style: 'number' },
    { title: 'Marked as not spam', cell: row => count(row.reported_ham), style: 'number' },
  ], [{ name: 'chaffd alone', ...ours }, { name: 'The other alone', ...theirs }]));
}

function system({ model, database, latency, nodes, spool, training: { inferred }, ...stats }) {
  return [
    h('div.halves',
      card('Model', null, facts([
        ['Learned', `${count(model.spam)} spam, ${count(model.ham)} not spam`],
        ['From silence', plural(inferred.silence, 'message')],
        ['From the earlier filter', inferred.upstream > 0 && plural(inferred.upstream, 'message')],
        ['From traps', inferred.trap > 0 && plural(inferred.trap, 'message')],
        ['Size', `${plural(model.features, 'feature')}, ${bytes(model.bytes)}`],
        ['Users', h('a', { href: href('users') }, count(stats.users))],
        ['Rebuilding', stats.rebuilding && 'now, in the background'],
      ])),
      card('Server', null, facts([
        ['Version', stats.version],
        ['Shadow mode', stats.shadow && 'on: mail is judged, and left as it is'],
        ['Database', bytes(database.bytes)],
        ['History', bytes(database.history_bytes)],
        ['Free disk', bytes(database.free_disk_bytes)],
        ['Scan time', latency.count > 0 && latency.p99 !== null
          && `half within ${milliseconds(latency.p50)}, 99% within ${milliseconds(latency.p99)}`],
        ['Spool', spool && spool.waiting > 0 && `${plural(spool.waiting, 'report')} waiting`],
      ]))),
    nodes.length > 0 && card('Servers that share the ledger', null, table([
      { title: 'Name', cell: node => node.name, style: 'text' },
      { title: 'Entries behind', cell: node => count(node.lag), style: 'number' },
      { title: 'Last seen', cell: node => ago(node.seen) },
    ], nodes)),
  ];
}

export function overviewView(me, { query }) {
  let days = query.days || '30';
  const content = panel(async () => {
    const stats = await get('stats', { days });
    const common = [misfiledNotice(stats.second_look), tiles(stats, me.admin), charts(stats)];
    if (!me.admin) return common;
    return [warningList(stats.warnings, content.reload), progress(stats.training), common,
      stats.upstream && comparison(stats.upstream), system(stats)];
  });
  const periods = { ...PERIODS, [days]: PERIODS[days] || `Last ${plural(Number(days), 'day')}` };
  const period = select('days', periods, days, event => {
    days = event.target.value;
    remember('overview', { days });
    content.reload();
  });
  return [
    heading('Overview', `How the filter is doing for ${me.admin ? 'the whole site' : 'your mail'}.`,
      field('Period', period)),
    content.element,
  ];
}
