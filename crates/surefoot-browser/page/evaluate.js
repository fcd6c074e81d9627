// Wraps an agent's script. All of it runs under the side-effect check, the conversion to JSON too,
// so a getter or a `toJSON` cannot act either.
/**
 * @param {Node} subject
 * @param {number} maxChars
 * @param {() => unknown} script
 * @returns {string | undefined}
 */
(subject, maxChars, script) => {
  const given = script();
  const value = typeof given === 'function' ? given(subject) : given;
  if (value instanceof Promise)
    throw new Error('it gave a promise, and a script that only reads must return its value at once');
  const text = JSON.stringify(value, function (key, converted) {
    // Old libraries give every array a `toJSON` that turns it into a string.
    const part = Array.isArray(this[key]) ? this[key] : converted;
    if (part instanceof Element) return `<${part.localName}>`;
    const isList =
      part instanceof NodeList || part instanceof HTMLCollection || part instanceof Set || part instanceof Map;
    return isList ? [...part] : typeof part === 'bigint' ? String(part) : part;
  });
  return text?.slice(0, maxChars);
};
