// Turns pasted text back into the bytes of its message. Whatever showed the message has decoded
// each part by its charset, and chaffd would do that a second time.

const PART = /^(?=content-type:)/im;
const CHARSET = /(charset\s*=\s*"?)([\w.:-]+)/i;
const NOT_ASCII = /[^\0-\x7f]/;

// Browsers encode only UTF-8, so the table is made by decoding each sequence of one or two bytes.
function bytesByCharacter(decoder) {
  const table = new Map();
  function add(...bytes) {
    const text = decoder.decode(Uint8Array.from(bytes));
    const valid = !text.includes('\ufffd');
    if (valid && !table.has(text)) table.set(text, bytes);
    return valid;
  }
  for (let lead = 0; lead <= 0xff; lead++) {
    if (!add(lead)) for (let trail = 0x40; trail <= 0xff; trail++) add(lead, trail);
  }
  return table;
}

// Null if the charset is unknown or lacks a character.
function encode(text, charset) {
  try {
    const table = bytesByCharacter(new TextDecoder(charset));
    const characters = Array.from(text, character => table.get(character));
    return characters.every(Boolean) ? Uint8Array.from(characters.flat()) : null;
  } catch {
    return null;
  }
}

// From one Content-Type field to the next. A body that its charset cannot hold is declared UTF-8.
function partBytes(part) {
  const end = part.indexOf('\n\n');
  const [header, body] = [part.slice(0, end), part.slice(end)];
  const [, , charset] = CHARSET.exec(header) || [];
  if (end < 0 || !charset || /^utf-?8$/i.test(charset) || !NOT_ASCII.test(body)) return [part];
  const bytes = encode(body, charset);
  return bytes ? [header, bytes] : [header.replace(CHARSET, '$1utf-8'), body];
}

// The text is a textarea's, so its lines end in a line feed alone.
export function pastedMessage(text) {
  return new Blob(text.trimStart().split(PART).flatMap(partBytes));
}
