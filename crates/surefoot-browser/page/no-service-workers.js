// Runs in every document under --block-service-workers. A promise that never settles leaves the page working, where
// a rejected one would often show an error.
if ('ServiceWorkerContainer' in globalThis) ServiceWorkerContainer.prototype.register = () => new Promise(() => {});
