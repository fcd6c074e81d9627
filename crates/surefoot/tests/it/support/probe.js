// Lets a test evaluate in the page without the product. It answers by GET, so that it never counts as a write.
(() => {
  const questions = new EventSource('/_ask');
  // The site keeps only the newest page's stream: a browser allows six connections to a host.
  questions.onerror = () => questions.close();
  questions.onmessage = async (/** @type {MessageEvent<string>} */ { data }) => {
    /** @type {unknown} */
    let value;
    try {
      value = await (0, eval)(JSON.parse(data));
    } catch (error) {
      value = `page error: ${error}`;
    }
    fetch(`/_answer?value=${encodeURIComponent(JSON.stringify(value) ?? 'null')}`, { cache: 'no-store' });
  };
  document.currentScript?.remove();
})();
