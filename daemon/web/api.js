// The /v1 API. A token travels only in a header, so no other site can make the browser send it.
import { ApiError } from './errors.js';

const TOKEN_KEY = 'chaffd.token';

// A session, which expires and can be ended, is shared by the browser's tabs. Any other token stays
// in the tab that it was given to, and comes first there.
export const token = {
  own: () => sessionStorage.getItem(TOKEN_KEY),
  shared: () => localStorage.getItem(TOKEN_KEY),
  get: () => token.own() || token.shared(),
  set(secret, shared) {
    sessionStorage.removeItem(TOKEN_KEY);
    (shared ? localStorage : sessionStorage).setItem(TOKEN_KEY, secret);
  },
  forget(secret) {
    for (const storage of [sessionStorage, localStorage]) {
      if (storage.getItem(TOKEN_KEY) === secret) storage.removeItem(TOKEN_KEY);
    }
  },
};

// Leaves out what is empty. URLSearchParams would write a space as "+", which chaffd keeps.
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== null && value !== '')
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

async function send(method, path, { query, json, body, secret } = {}) {
  const bearer = secret || token.get();
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : {};
  if (json) headers['Content-Type'] = 'application/json';
  else if (body) headers['Content-Type'] = 'message/rfc822';

  let response;
  try {
    response = await fetch(withQuery(`v1/${path}`, query), {
      method, headers, body: json ? JSON.stringify(json) : body, cache: 'no-store',
    });
  } catch {
    throw new ApiError(0, 'chaffd cannot be reached. It may be restarting');
  }
  if (response.ok) return response;

  if (response.status === 401 && !secret) {
    window.dispatchEvent(new CustomEvent('token-refused', { detail: bearer }));
  }
  const answer = await response.json().catch(() => ({}));
  throw new ApiError(response.status, answer.error || `the server answered ${response.status}`);
}

export async function call(method, path, options) {
  return (await send(method, path, options)).json();
}

export function get(path, query) {
  return call('GET', path, { query });
}

export async function download(path, fileName) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await (await send('GET', path)).blob());
  link.download = fileName;
  link.click();
  URL.revokeObjectURL(link.href);
}

export function userPath(user, rest = '') {
  return `users/${encodeURIComponent(user)}${rest}`;
}
