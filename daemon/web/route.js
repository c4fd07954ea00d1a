// Places in the page are URLs such as #/mail/ID?user=ADDRESS, so that Back and bookmarks work.
import { withQuery } from './api.js';

export function href(section, query, item) {
  return withQuery(item ? `#/${section}/${encodeURIComponent(item)}` : `#/${section}`, query);
}

// Throws a URIError for an address that cannot be decoded.
export function currentPlace() {
  const [path, query = ''] = location.hash.split('?');
  const [, section = '', item = ''] = path.split('/');
  return {
    section,
    item: decodeURIComponent(item),
    query: Object.fromEntries(new URLSearchParams(query.replace(/\+/g, '%2B'))),
  };
}

// Notes a search in the address without drawing the page again, which would lose the focus.
export function remember(section, query) {
  history.replaceState(null, '', href(section, query));
}
