// Builds elements. Strings become text nodes and are never parsed, which keeps mail inert.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      element.addEventListener(name.replace(/^on/, ''), value);
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
  return replace(element, children);
}

// Children may be nested in arrays. Those that are null, undefined or false are left out.
export function replace(element, ...children) {
  const wanted = child => child !== null && child !== undefined && child !== false;
  element.replaceChildren(...children.flat(Infinity).filter(wanted));
  return element;
}

// h('a.quiet', { href, onclick }, 'text'). The attributes may be left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const attributes = rest[0] && rest[0].constructor === Object ? rest.shift() : {};
  const element = fill(document.createElement(tag), attributes, rest);
  if (classes.length > 0) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

// Direction overrides could make "gpj.exe" read as "exe.jpg".
export function plain(text) {
  return text.replace(DIRECTION_CONTROLS, '');
}

// Text that a sender wrote, kept from reordering its surroundings.
export function quoted(text, fallback = '') {
  return text ? h('bdi', plain(text)) : h('span.faint', fallback);
}
