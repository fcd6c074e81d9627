// Wraps an agent's script that may act. Unlike one that only reads, it may be asynchronous.
/**
 * @param {Node} subject
 * @param {number} maxChars
 * @param {() => unknown} script
 * @returns {Promise<string | undefined>}
 */
async (subject, maxChars, script) => {
  const given = await script();
  const value = typeof given === 'function' ? await given(subject) : given;
  try {
    const text = JSON.stringify(value, (_key, part) => {
      if (part instanceof Element) return `<${part.localName}>`;
      const isList = [NodeList, HTMLCollection, Set, Map].some((kind) => part instanceof kind);
      return isList ? [...part] : typeof part === 'bigint' ? String(part) : part;
    });
    return text?.slice(0, maxChars);
  } catch {
    // The script has run, so a result that refers to itself is no failure.
    return JSON.stringify(Object.prototype.toString.call(value));
  }
};
