// Numbers, times and names as people read them.
import { h } from './dom.js';

export function count(number) {
  return number.toLocaleString('en');
}

export function plural(number, one, many = `${one}s`) {
  return `${count(number)} ${number === 1 ? one : many}`;
}

export function signed(number, digits = 2) {
  const size = Math.abs(number).toFixed(digits);
  if (Number(size) === 0) return size;
  return (number < 0 ? '−' : '+') + size;
}

// Rounding never makes something possible look certain.
export function percent(share) {
  if (share > 0 && share < 0.001) return '<0.1%';
  if (share > 0.999 && share < 1) return '>99.9%';
  return `${Number((share * 100).toFixed(1))}%`;
}

export function exactPercent(share) {
  return Number((share * 100).toPrecision(10));
}

export function bytes(size) {
  const units = ['bytes', 'KB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  const scaled = size / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${units[power]}`;
}

export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function userName(user) {
  return user || 'the site';
}

export function dayName(day) {
  return new Date(day)
    .toLocaleDateString('en', { day: 'numeric', month: 'short', timeZone: 'UTC' });
}

export function fullTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

export function ago(time) {
  if (!time) return h('span.faint', 'never');
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [unit, length] = [['day', 86400], ['hour', 3600], ['minute', 60]]
    .find(([, each]) => seconds >= each) || [];
  const text = unit ? `${plural(Math.floor(seconds / length), unit)} ago` : 'just now';
  return h('time', { datetime: time, title: fullTime(time) }, text);
}
