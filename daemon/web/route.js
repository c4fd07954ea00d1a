// Places in the page are URLs such as #/mail/ID?user=ADDRESS, so that Back and bookmarks work.
import { withQuery } from './api.js';

export function href(section, query, item) {
  return withQuery(item ? `#/${section}/${encodeURIComponent(item)}` : `#/${section}`, query);
}

// Decodes as a query is decoded, which forgives a stray "%".
function decode(text) {
  return new URLSearchParams(text.replace(/\+/g, '%2B'));
}

export function currentPlace() {
  const [path, query = ''] = location.hash.split('?');
  const [, section = '', item = ''] = path.split('/');
  return {
    section,
    item: decode(`item=${item}`).get('item'),
    query: Object.fromEntries(decode(query)),
  };
}

// Notes a search in the address without drawing the page again, which would lose the focus.
export function remember(section, query) {
  history.replaceState(null, '', href(section, query));
}
