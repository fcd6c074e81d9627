import { render } from 'preact';
import { ASK, channel, TELL } from '../../../surefoot-browser/page/src/channel';
import { App } from './App';
import { readAddress, shareToken } from './host';
import { ignoreSecondClicks } from './Order';
import { Notice } from './parts';
import { applyTheme } from './theme';

/** surefoot puts its probe in every page that it drives, before the page's own scripts. */
function isDriven(): boolean {
  let hasAnswered = false;
  channel.addEventListener(TELL, () => (hasAnswered = true), { once: true });
  channel.dispatchEvent(new CustomEvent(ASK, { detail: 'status' }));
  return hasAnswered;
}

applyTheme();
if (isDriven()) {
  history.replaceState(null, '', '/');
  render(
    <Notice title="This page is for a person">Open it in a browser that surefoot does not drive.</Notice>,
    document.body,
  );
} else {
  // An address that is pasted over this one differs only in its fragment.
  addEventListener('hashchange', readAddress);
  ignoreSecondClicks();
  readAddress()
    .then(shareToken)
    .then(() => render(<App />, document.body));
}
